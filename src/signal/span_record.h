/* A span on its way from its thread to a collector. */
#ifndef CPUPROF_SIGNAL_SPAN_RECORD_H
#define CPUPROF_SIGNAL_SPAN_RECORD_H

#include "signal/thread_slot.h"

enum { SPAN_NAME_SIZE = 64 };

/* The text is followed by zeros to the end, so that names compare as words. */
union span_name {
  char text[SPAN_NAME_SIZE];
  uint64_t words[SPAN_NAME_SIZE / 8];
};

/* As struct timed_span, with the times of signal/stamp.h. */
struct span_record {
  int64_t begin_ns, end_ns, count;
  int32_t tid;
  uint8_t is_open, is_outermost;
  char thread_name[THREAD_NAME_SIZE];
  union span_name name;
};

#endif
