#include "live/support/live.h"

static void wait_for(sem_t *semaphore) {
  while (sem_wait(semaphore) != 0) {
  }
}

static OWN_FRAME void *worker_main(void *argument) {
  struct worker *worker = argument;
  pthread_setname_np(pthread_self(), worker->name);
  sem_post(&worker->ready);
  wait_for(&worker->released);
  worker->spent_ns = worker->burner(worker->ms);
  return NULL;
}

void worker_start(struct worker *worker) {
  sem_init(&worker->ready, 0, 0);
  sem_init(&worker->released, 0, 0);
  assert_int_equal(pthread_create(&worker->thread, NULL, worker_main, worker), 0);
  wait_for(&worker->ready);
}

void worker_release(struct worker *worker) { sem_post(&worker->released); }

void worker_join(struct worker *worker) {
  assert_int_equal(pthread_join(worker->thread, NULL), 0);
  sem_destroy(&worker->ready);
  sem_destroy(&worker->released);
}
