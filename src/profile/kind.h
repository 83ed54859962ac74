/* The kinds of profile, and the names by which users ask for them. */
#ifndef CPUPROF_PROFILE_KIND_H
#define CPUPROF_PROFILE_KIND_H

/* The first six are those of the public enum cpuprof_kind, in its order. */
enum kind {
  KIND_HEAP,
  KIND_BLOCK,
  KIND_THREADCREATE,
  KIND_THREADS,
  KIND_JEMALLOC,
  KIND_HOLDERS,
  KIND_CPU,
  KIND_WALL,
  KIND_COUNT
};

/* A bit for each kind whose counters a process can keep in a channel's cells. */
enum { KINDS_IN_CELLS = 1 << KIND_HEAP | 1 << KIND_BLOCK | 1 << KIND_HOLDERS };

struct kind_names {
  const char *name;          /* in the names of files, and in the command's options */
  const char *path_variable; /* the variable that asks for a file of this kind, or NULL */
  const char *rate_variable; /* the one that sets its rate, or NULL */
};

extern const struct kind_names kind_names[KIND_COUNT];

#endif
