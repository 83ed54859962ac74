#include "signal/notice.h"

#include "base/bulky.h"
#include "signal/record.h"

#include <stdatomic.h>
#include <sys/socket.h>
#include <unistd.h>

enum { NOTICES = 4, NOTICE_BYTES = 1000 };
enum state { FREE, BUSY, READY };

static struct notice {
  _Atomic enum state state;
  size_t size;
  char text[NOTICE_BYTES];
} notices[NOTICES] BULKY;

static bool claim(struct notice *notice, enum state from) {
  return atomic_compare_exchange_strong_explicit(&notice->state, &from, BUSY, memory_order_acquire,
                                                 memory_order_relaxed);
}

void notice_leave(const char *line, size_t size) {
  for (struct notice *notice = notices; notice < notices + NOTICES; notice++) {
    if (!claim(notice, FREE))
      continue;
    for (notice->size = 0; notice->size < size && notice->size < NOTICE_BYTES; notice->size++)
      notice->text[notice->size] = line[notice->size];
    atomic_store_explicit(&notice->state, READY, memory_order_release);
    atomic_store_explicit(&recorder.has_notices, true, memory_order_release);
    return;
  }
}

void notices_send(void) {
  if (!atomic_exchange_explicit(&recorder.has_notices, false, memory_order_acquire))
    return;
  for (struct notice *notice = notices; notice < notices + NOTICES; notice++) {
    if (!claim(notice, READY))
      continue;
    machine_syscall(SYS_sendto, STDERR_FILENO, (long)notice->text, (long)notice->size,
                    MSG_DONTWAIT | MSG_NOSIGNAL);
    atomic_store_explicit(&notice->state, FREE, memory_order_release);
  }
}

void notices_forget(void) {
  if (atomic_exchange_explicit(&recorder.has_notices, false, memory_order_relaxed))
    for (struct notice *notice = notices; notice < notices + NOTICES; notice++)
      atomic_store_explicit(&notice->state, FREE, memory_order_relaxed);
}
