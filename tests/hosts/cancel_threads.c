// Cancels threads that are computing, sleeping or not yet started.
// A profiler must let every cleanup handler run, and give back what it held for each thread.
// expect: exit=0 hot=hot_cancel_threads:400
#include "host.h"

#include <semaphore.h>

static sem_t worked;
static int cleanups;

HOT void hot_cancel_threads(void) { burn_ms(10); }

static void clean_up(void *unused) {
  (void)unused;
  cleanups++;
}

static void *victim(void *asynchronous) {
  pthread_cleanup_push(clean_up, NULL);
  hot_cancel_threads();
  sem_post(&worked);
  if (asynchronous != NULL)
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL); // NOLINT(cert-pos47-c): the subject
  for (;;)
    asynchronous != NULL ? spin(1000) : (void)pause();
  pthread_cleanup_pop(0);
  return NULL;
}

static void *brief(void *unused) {
  pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL); // NOLINT(cert-pos47-c): the subject
  return unused;
}

int main(void) {
  sem_init(&worked, 0, 0);
  for (intptr_t i = 0; i < 40; i++) {
    pthread_t thread = start_thread(victim, (void *)(i % 2), 0);
    CHECK_SYS(sem_wait(&worked) == 0);
    usleep(2000);
    pthread_cancel(thread);
    CHECK(join_thread(thread) == PTHREAD_CANCELED, "the thread was not cancelled");
  }
  CHECK(cleanups == 40, "%d cleanup handlers ran", cleanups);
  for (int i = 0; i < 1000; i++) {
    pthread_t thread = start_thread(brief, NULL, 0);
    spin(i % 100 * 1000);
    pthread_cancel(thread);
    join_thread(thread);
  }
  say("all cancelled");
  return 0;
}
