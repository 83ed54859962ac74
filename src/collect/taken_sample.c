#include "collect/taken_sample.h"

#include "base/memory.h"

#include <string.h>

struct taken_sample *taken_sample_copy(const struct taken_sample *sample) {
  const size_t frames_size = sample->stack.depth * sizeof(uint64_t);
  const size_t name_size = strlen(sample->labels.thread_name) + 1;
  struct taken_sample *copy =
      memory_alloc(sizeof *copy + frames_size + name_size + sample->labels.text_size);
  if (copy == NULL)
    return NULL;
  char *name = (char *)(copy + 1) + frames_size;
  *copy = *sample;
  copy->stack.frames = memcpy(copy + 1, sample->stack.frames, frames_size);
  copy->labels.thread_name = memcpy(name, sample->labels.thread_name, name_size);
  copy->labels.text = memcpy(name + name_size, sample->labels.text, sample->labels.text_size);
  return copy;
}
