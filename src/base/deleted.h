/* What the kernel puts after the path of a file that has been deleted, in links and maps. */
#ifndef CPUPROF_BASE_DELETED_H
#define CPUPROF_BASE_DELETED_H

#include <stddef.h>

#define DELETED_SUFFIX " (deleted)"

/* The length of the path without it. Safe in a signal handler. */
static inline size_t deleted_cut(const char *path, size_t length) {
  const size_t tail = sizeof DELETED_SUFFIX - 1;
  size_t same = 0;
  while (length > tail && same < tail && path[length - tail + same] == DELETED_SUFFIX[same])
    same++;
  return same == tail ? length - tail : length;
}

#endif
