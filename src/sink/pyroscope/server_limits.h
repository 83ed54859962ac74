/* Pyroscope's default limits, from its pkg/validation/limits.go. */
#ifndef CPUPROF_SINK_PYROSCOPE_SERVER_LIMITS_H
#define CPUPROF_SINK_PYROSCOPE_SERVER_LIMITS_H

enum {
  /* The burst of its rate limit, which counts the unpacked profile and the labels of the series. A
   * larger request is refused as if the rate were too high, however long the sender waits. */
  SERVER_MAX_BYTES = 2 << 20,
  SERVER_MAX_SAMPLES = 16000,
  SERVER_MAX_FRAMES = 1000,
  SERVER_MAX_LABELS = 30, /* on a series, with those of the sample and those that it adds */
  SERVER_MAX_NAME_BYTES = 1024,
  SERVER_MAX_VALUE_BYTES = 2048,
};

#endif
