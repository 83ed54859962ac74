/* Threads of ours beside the collector. They must be gone whenever the collector is, for a call
 * that needs the host's threads to be the only ones. */
#ifndef CPUPROF_SAMPLER_COMPANIONS_H
#define CPUPROF_SAMPLER_COMPANIONS_H

#include <stdatomic.h>

/* Both run on a host thread, in turn, while the collector runs. Each does nothing if the service is
 * not in use. */
struct companion {
  void (*suspend)(void); /* returns once its threads are joined */
  void (*resume)(void);
  struct companion *next; /* private */
  _Atomic _Bool is_added; /* private */
};

/* `companion` is static, and stays for good. Adding it again changes nothing. */
void companions_add(struct companion *companion);

void companions_suspend(void);
void companions_resume(void);

#endif
