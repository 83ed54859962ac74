/* Where profiles are pushed, as whom and under what name: checked once, then only read. */
#ifndef CPUPROF_SINK_PYROSCOPE_TARGET_H
#define CPUPROF_SINK_PYROSCOPE_TARGET_H

#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"

#include <limits.h>

/* As the user gave them. All but `url` and `service` may be NULL. */
struct target_options {
  const char *url, *service;
  const char *labels; /* "key=value,key=value" */
  const char *tenant, *token_file, *basic_file, *ca_file;
};

struct target {
  const char *server; /* the URL without credentials, fit to be shown */
  const char *service, *labels;
  const char *user, *password, *token, *tenant, *ca_file; /* or NULL */
  bool is_loopback;
  struct arena texts;
};

/* Fills the fields that are NULL from CPUPROFILE_PUSH and its relatives. */
void target_options_from_environment(struct target_options *options);

/* Reads the credentials. No message repeats them, or a URL that might hold them. After a failure
 * there is nothing to free. */
int target_init(struct target *target, const struct target_options *options, struct error *error);
void target_free(struct target *target);

/* Appends the URL that takes a profile of this interval, and a terminator. */
void target_write_url(const struct target *target, int64_t from_ns, int64_t until_ns,
                      struct buffer *out);

/* Makes a service name of a program's. An empty one leaves `name` as it is. */
void target_name_service(const char *program, char name[NAME_MAX + 1]);

/* Appends `name` and a terminator, with '_' for each byte that a label's name cannot have. */
void target_clean_name(const char *name, struct buffer *out);

#endif
