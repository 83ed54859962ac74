/* The name of one window's file: 20240131T235900.000000000Z-60000ms-4242-0a1b2c3d.cpu.pb.zst has
 * the start in UTC, the length, the process id, a token and the kind. Names sort by time. */
#ifndef CPUPROF_FORMAT_WINDOW_NAME_H
#define CPUPROF_FORMAT_WINDOW_NAME_H

#include "profile/kind.h"

#include <stdbool.h>
#include <stdint.h>

enum { WINDOW_NAME_MAX = 112 };

struct window_name {
  int64_t start_ns; /* since the Unix epoch */
  int64_t length_ms;
  uint32_t pid;
  uint32_t token; /* random: it tells apart processes with one id, as in containers */
  enum kind kind; /* cpu, wall, heap, block or threadcreate */
  bool is_last;   /* the process expected to write no more; "-last" follows the token */
};

/* Neither takes a lock or allocates. Parsing accepts only what formatting gives. */
void window_name_format(const struct window_name *name, char text[WINDOW_NAME_MAX]);
bool window_name_parse(const char *text, struct window_name *out);

#endif
