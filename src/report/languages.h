/* Parts a profile's Python frames from its native ones. */
#ifndef CPUPROF_REPORT_LANGUAGES_H
#define CPUPROF_REPORT_LANGUAGES_H

#include "profile/profile.h"

/* Stands for a stack that has no frame of the language. */
#define LANGUAGES_NO_PYTHON "[native]"

/* A profile with only the frames of one language, and those that say what is missing. Totals stay.
 * NULL when memory runs out. */
struct profile *languages_keep(struct profile *profile, bool keeps_python);

bool languages_has_python(const struct profile *profile);

/* What a Python line spent in a native library that is not the interpreter. */
struct library_call {
  const char *function;  /* the Python one's name, or what stands for a stack without one */
  const char *file;      /* "" for that */
  const char *library;   /* its path */
  const char *user_file; /* if `file` is of an installed package, the nearest that is not; or "" */
  uint32_t line, user_line;
  int64_t value;
};

struct library_calls {
  ARRAY(struct library_call) all; /* largest first. The texts are the profile's */
  int64_t python_value;           /* of the samples that have Python frames */
};

/* False when memory runs out. Release `all.items` with memory_free either way. */
bool languages_find_calls(const struct profile *profile, uint32_t type,
                          struct library_calls *calls);

#endif
