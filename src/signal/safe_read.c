#include "signal/safe_read.h"

#include "base/valgrind.h"
#include "signal/machine.h"

#include <errno.h>
#include <linux/futex.h>
#include <sys/uio.h>

/* FUTEX_CMP_REQUEUE with no waiters to move only compares the word with `value`. */
static inline __attribute__((always_inline)) long compare(uintptr_t address, uint32_t value) {
  valgrind_look_away();
  const long result = machine_syscall6(SYS_futex, (long)address, FUTEX_CMP_REQUEUE_PRIVATE, 0, 0,
                                       (long)address, value);
  valgrind_look_again();
  return result;
}

/* rt_sigprocmask fetches its set before it rejects a bad `how`, and every sandbox allows it.
 * Valgrind answers that call itself, and complains. */
static inline __attribute__((always_inline)) bool probe(uintptr_t address) {
  const uintptr_t page = address & ~(MACHINE_PAGE - 1);
  if (UNLIKELY(valgrind_is_running()))
    return compare(page, 0) != -EFAULT;
  return page != 0 && machine_syscall(SYS_rt_sigprocmask, -1, (long)page, 0, 8) == -EINVAL;
}

bool safe_read_probe(uintptr_t address) { return probe(address); }

bool safe_read_equals(uintptr_t address, uint32_t value) { return compare(address, value) >= 0; }

void copy_bytes(void *target, const void *source, size_t size) {
  uint8_t *to = target;
  const uint8_t *from = source;
  typedef uint64_t block __attribute__((vector_size(16), aligned(1), may_alias));
  size_t done = 0;
  for (; done + sizeof(block) <= size; done += sizeof(block))
    *(block *)(to + done) = *(const block *)(from + done);
  for (; done < size; done++)
    to[done] = from[done];
}

size_t safe_read_own(void *to, uintptr_t from, size_t size) {
  size_t done = 0;
  while (done < size && probe(from + done)) {
    const size_t rest_of_page = MACHINE_PAGE - (from + done) % MACHINE_PAGE;
    const size_t part = rest_of_page < size - done ? rest_of_page : size - done;
    copy_bytes((uint8_t *)to + done, (const uint8_t *)(from + done), part);
    done += part;
  }
  return done;
}

long safe_read_pieces(int tid, const struct iovec *to, const struct iovec *from, size_t count) {
  valgrind_look_away();
  const long copied = machine_syscall6(SYS_process_vm_readv, tid, (long)to, (long)count, (long)from,
                                       (long)count, 0);
  valgrind_look_again();
  return copied;
}

/* Apart from its caller, so that it and safe_read_own do not need their stack at the same time.
 * It passes the thread's id, not the pid, because the process's first thread may have ended. */
__attribute__((noinline, flatten)) static long copy_by_kernel(void *to, uintptr_t from,
                                                              size_t size) {
  return safe_read_pieces(machine_tid(), &(struct iovec){to, size},
                          &(struct iovec){(void *)from, size}, 1);
}

size_t safe_read(void *to, uintptr_t from, size_t size) {
  const long copied = copy_by_kernel(to, from, size);
  if (copied >= 0)
    return (size_t)copied;
  /* The kernel also refuses mappings without pages of their own, such as an emulator's vDSO. */
  return safe_read_own(to, from, size);
}
