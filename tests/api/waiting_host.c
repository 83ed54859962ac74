/* Works, then waits while a second thread waits too. Prints how often that one was interrupted. */
#include "live/support/burn.h"

#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

static BURNER(burn);

static int gate[2];
static int interruptions;

static OWN_FRAME void *wait_at_gate(void *unused) {
  while (poll(&(struct pollfd){.fd = gate[0], .events = POLLIN}, 1, -1) < 0)
    interruptions++;
  return unused;
}

static OWN_FRAME void doze(void) {
  struct timespec left = {.tv_nsec = 400 * NS_PER_MS};
  while (nanosleep(&left, &left) != 0) {
  }
}

int main(void) {
  pthread_t thread;
  if (pipe(gate) != 0 || pthread_create(&thread, NULL, wait_at_gate, NULL) != 0)
    return 1;
  burn(200);
  doze();
  close(gate[1]);
  pthread_join(thread, NULL);
  printf("interruptions %d\n", interruptions);
  return 0;
}
