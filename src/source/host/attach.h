/* Threads that enter the table themselves, and leave it at their end. */
#ifndef CPUPROF_SOURCE_HOST_ATTACH_H
#define CPUPROF_SOURCE_HOST_ATTACH_H

#include <pthread.h>
#include <stdbool.h>

/* Attaches the calling thread, if it is not yet, and lets SIGPROF reach it. Our handler must be
 * installed. Without memory the thread is left for the collector to find. */
void attach_self(void);

/* pthread_create, for a thread that attaches itself before it runs `routine`. */
int attach_new_thread(pthread_t *handle, const pthread_attr_t *attributes, void *(*routine)(void *),
                      void *argument);

/* In a forked child: only the calling thread remains. */
void attach_reset(void);

#endif
