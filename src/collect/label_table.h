/* Adds samples' labels to a profile, within fixed bounds. */
#ifndef CPUPROF_COLLECT_LABEL_TABLE_H
#define CPUPROF_COLLECT_LABEL_TABLE_H

#include "profile/profile.h"

/* Past these limits, a new value or key is replaced by PROFILE_FRAME_OVERFLOW. */
enum { LABEL_TABLE_MAX_VALUES = 4096, LABEL_TABLE_MAX_KEYS = 64, LABEL_TABLE_MAX_SETS = 100000 };

struct sample_labels {
  const char *thread_name; /* or NULL */
  const char *state;       /* or NULL */
  const char *text;        /* as in signal/label_block.h */
  size_t text_size;
  const char *mode; /* static, or NULL. A label of that name in `text` takes its place */
};

/* Zero is empty. */
struct label_table {
  ARRAY(struct label) seen;
  struct hash_index index;
  const char *last_mode;
  struct label mode_label;
  size_t key_count;
  struct {
    string_id key;
    uint32_t values;
  } keys[LABEL_TABLE_MAX_KEYS + 2]; /* the thread's name and state do not count */
};

/* Returns the index of the label set, or a negative errno value. */
int label_table_add(struct label_table *table, struct profile *profile,
                    const struct sample_labels *labels);
void label_table_free(struct label_table *table);

#endif
