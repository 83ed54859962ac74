// A plugin's constructor, which runs under the loader's lock, calls cpuprof_push_start while
// another thread is inside that call and waits for the loader. Both calls must return.
// build: -rdynamic
// expect: exit=0
#include "plugin.h"

#include <cpuprof/service.h>

void in_constructor(void);

#ifdef PLUGIN
__attribute__((constructor)) static void on_load(void) { in_constructor(); }
#else

#include <netinet/in.h>
#include <semaphore.h>

static __typeof__(cpuprof_push_start) *push_start;
static char url[64];
static sem_t is_loading;
static int results[2];

void in_constructor(void) {
  sem_post(&is_loading);
  usleep(200000);
  results[0] = push_start(url, NULL);
}

static void *rival(void *unused) {
  sem_wait(&is_loading);
  results[1] = push_start(url, NULL);
  return unused;
}

// The port is ours, and refuses connections.
static void reserve_port(void) {
  struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  const int fd = socket(AF_INET, SOCK_STREAM, 0);
  CHECK_SYS(fd >= 0 && bind(fd, (struct sockaddr *)&address, size) == 0);
  CHECK_SYS(getsockname(fd, (struct sockaddr *)&address, &size) == 0);
  snprintf(url, sizeof url, "http://127.0.0.1:%d", ntohs(address.sin_port));
}

int main(void) {
  push_start = find_symbol(open_library(getenv("HOST_LIBRARY")), "cpuprof_push_start");
  reserve_port();
  sem_init(&is_loading, 0, 0);
  pid_t child = fork_mortal();
  if (child == 0) {
    pthread_t thread = start_thread(rival, NULL, 0);
    open_plugin(".so");
    join_thread(thread);
    if (results[0] == -ENOTSUP)
      skip_part("configured --without-push");
    else
      CHECK(results[0] + results[1] == -EBUSY, "they gave %d and %d", results[0], results[1]);
    raise(SIGUSR1); // An exit would report the refused push.
  }
  expect_child(child, 128 + SIGUSR1);
  say("both calls returned");
  return 0;
}
#endif
