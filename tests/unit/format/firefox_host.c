/* The program that scripts/check-firefox records: two threads, each with 20 spans. */
#include <cpuprof.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

static volatile unsigned sink;
static void *volatile kept;

__attribute__((always_inline)) static inline void stir(void) {
  for (unsigned i = 0; i < 5000000; i++)
    sink = sink * 3 + i;
}

static void *serve(void *unused) {
  for (int i = 0; i < 20; i++) {
    cpuprof_span_begin("request");
    stir();
    kept = malloc(1 << 20);
    usleep(10000);
    cpuprof_span_end();
  }
  return unused;
}

int main(void) {
  pthread_t thread;
  if (pthread_create(&thread, NULL, serve, NULL) != 0)
    return 1;
  serve(NULL);
  return pthread_join(thread, NULL);
}
