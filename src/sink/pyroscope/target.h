/* Where profiles are pushed, as whom and under what name: checked once, then only read. */
#ifndef CPUPROF_SINK_PYROSCOPE_TARGET_H
#define CPUPROF_SINK_PYROSCOPE_TARGET_H

#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"
#include "sink/pyroscope/server_limits.h"

#include <limits.h>

enum { TARGET_MAX_LABELS = 20 };

/* Tells one process's profiles from another's. The server takes two profiles with the same labels
 * and millisecond for copies, and forked workers end their windows together. */
struct identity {
  uint32_t pid;
  uint32_t token; /* random, for processes with one id, as in containers */
};

/* As the user gave them. All but `url` and `service` may be NULL. */
struct target_options {
  const char *url, *service;
  const char *labels; /* "key=value,key=value" */
  const char *tenant, *token_file, *basic_file, *ca_file;
};

struct target {
  const char *server; /* the URL without credentials, fit to be shown */
  const char *service, *labels;
  const char *label_names[TARGET_MAX_LABELS];
  size_t label_count;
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

/* A new identity for the calling process. */
struct identity target_draw_identity(void);

/* Appends the URL that takes this process's profile of this interval, and a terminator. */
void target_write_url(const struct target *target, struct identity identity, int64_t from_ns,
                      int64_t until_ns, struct buffer *out);

/* How many labels a sample may have, beside those of the target and the server. At least 3. */
size_t target_label_room(const struct target *target);

/* Puts "exported_" before a label's name if the target or the server has a use for that name. */
void target_avoid_name(const struct target *target, char name[SERVER_MAX_NAME_BYTES + 1]);

/* Whether the server takes two label names for the same. It may write '_' for '.'. */
bool target_names_match(const char *a, const char *b);

/* Makes a service name of a program's. An empty one leaves `name` as it is. */
void target_name_service(const char *program, char name[NAME_MAX + 1]);

/* Appends `name` and a terminator, with '_' for each byte that a label's name cannot have. */
void target_clean_name(const char *name, struct buffer *out);

#endif
