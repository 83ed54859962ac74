/* Reads what cpuprof-dwarf wrote, which may be cut short or, after damaged DWARF, be anything. */
#ifndef CPUPROF_SYMBOL_LINES_ANSWER_H
#define CPUPROF_SYMBOL_LINES_ANSWER_H

#include "profile/profile.h"

struct lines_question {
  uint64_t address; /* link-time; first, as the key of sorts and searches */
  uint32_t location;
};

/* `questions` are sorted by address. Applies each whole reply up to the first malformed one, and
 * passes over those that nobody asked for. Returns 0 or -ENOMEM. */
int lines_answer_apply(const char *text, size_t size, const struct lines_question *questions,
                       size_t question_count, struct profile *profile);

#endif
