/* Allocates, waits for a lock and starts a thread under `before`, and does the same under `during`
 * again and again until the file "stop" exists. */
#include "live/support/burn.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static _Atomic int is_held;
static void *volatile kept;

static void *hold(void *unused) {
  pthread_mutex_lock(&mutex);
  is_held = 1;
  usleep(50000);
  pthread_mutex_unlock(&mutex);
  return unused;
}

static inline __attribute__((always_inline)) void do_one_of_each(void) {
  pthread_t thread;
  kept = malloc(16 << 20);
  is_held = 0;
  pthread_create(&thread, NULL, hold, NULL);
  while (!is_held)
    usleep(100);
  pthread_mutex_lock(&mutex);
  pthread_mutex_unlock(&mutex);
  pthread_join(thread, NULL);
}

static OWN_FRAME void before(void) { do_one_of_each(); }
static OWN_FRAME void during(void) { do_one_of_each(); }

int main(void) {
  for (int i = 0; i < 5; i++)
    before();
  fclose(fopen("ready", "w"));
  while (access("stop", F_OK) != 0)
    during();
  return 0;
}
