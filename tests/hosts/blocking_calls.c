// Waits in calls that SA_RESTART does not restart, first while other threads burn and then
// between short burns of its own. It handles no signals, so it takes any EINTR as an error.
// A profiler must not signal a thread that is asleep or on its way to sleep.
// expect: exit=0 hot=hot_blocking_calls:740
#include "host.h"

#include <poll.h>
#include <semaphore.h>
#include <sys/epoll.h>
#include <sys/select.h>

enum { NANOSLEEP, POLL, EPOLL_WAIT, SELECT, SEM_TIMEDWAIT, KINDS };

static const char *const names[KINDS] = {"nanosleep", "poll", "epoll_wait", "select",
                                         "sem_timedwait"};
static int epoll_fd;
static sem_t never_posted;

HOT void hot_blocking_calls(long us) { burn_us(us); }

static void *burner(void *unused) {
  hot_blocking_calls(250000);
  return unused;
}

static int wait_on_semaphore(long us) {
  struct timespec until;
  clock_gettime(CLOCK_REALTIME, &until);
  until.tv_nsec += us * 1000;
  until.tv_sec += until.tv_nsec / 1000000000;
  until.tv_nsec %= 1000000000;
  return sem_timedwait(&never_posted, &until) == -1 && errno == ETIMEDOUT ? 0 : -1;
}

// Returns 0 when the call ran to its timeout.
static int wait_in(int kind, long us) {
  struct timespec span = {0, us * 1000};
  struct timeval timeout = {0, us};
  struct epoll_event event;
  int ms = (int)((us + 999) / 1000);
  switch (kind) {
  case NANOSLEEP:
    return nanosleep(&span, NULL);
  case POLL:
    return poll(NULL, 0, ms);
  case EPOLL_WAIT:
    return epoll_wait(epoll_fd, &event, 1, ms);
  case SELECT:
    return select(0, NULL, NULL, NULL, &timeout);
  default:
    return wait_on_semaphore(us);
  }
}

int main(void) {
  epoll_fd = epoll_create1(0);
  CHECK_SYS(epoll_fd >= 0);
  CHECK_SYS(sem_init(&never_posted, 0, 0) == 0);

  pthread_t first = start_thread(burner, NULL, 0);
  pthread_t second = start_thread(burner, NULL, 0);
  for (int i = 0; i < 50; i++)
    CHECK(wait_in(i % KINDS, 5000) == 0, "%s beside busy threads: %s", names[i % KINDS],
          strerror(errno));
  join_thread(first);
  join_thread(second);
  say("no interruption beside busy threads");

  for (int i = 0; i < 1000; i++) {
    hot_blocking_calls(100 + i % 7 * 40);
    CHECK(wait_in(i % KINDS, 50) == 0, "%s between burns: %s", names[i % KINDS], strerror(errno));
  }
  say("no interruption between burns");
  return 0;
}
