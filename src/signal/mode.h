/* Tells whether the tick that raised a timer's signal found its thread in the kernel.
 *
 * The kernel counts the ticks of each mode. If all since the last sample were of one mode, so was
 * this one. Otherwise the sample counts as the kernel's if the thread has just left the kernel, and
 * the count is ahead of the samples that have been labelled so. The first alone would be too many:
 * a tick that comes while the kernel has interrupts off arrives just after the return, and both the
 * kernel and perf take that for user time.
 *
 * On x86-64, `syscall` leaves the return address in rcx and the flags in r11, and a fault sets the
 * flag RF. On aarch64 a fault leaves no trace, and the count decides alone. */
#ifndef CPUPROF_SIGNAL_MODE_H
#define CPUPROF_SIGNAL_MODE_H

#include "signal/machine.h"
#include "signal/weight.h"

#if defined(__x86_64__)

enum { MODE_RESUME_FLAG = 1 << 16 };

/* For a thread with that flag: whether it has had a fault. `code` has the first three bytes of the
 * instruction. An interrupt sets the flag too, in a repeated string instruction. A fault leaves
 * that at the edge of a page. */
static inline bool mode_is_fault(const uint8_t code[3], uintptr_t source, uintptr_t target) {
  enum { REP = 0xf3, REPNE = 0xf2, WORD = 0x66, REX = 0x40, MOVS = 0xa4, LAST = 0xaf, LINE = 64 };
  const uint8_t *opcode = code + 1 + (code[1] == WORD || (code[1] & 0xf0) == REX);
  if ((code[0] != REP && code[0] != REPNE) || *opcode < MOVS || *opcode > LAST)
    return true;
  return target % MACHINE_PAGE < LINE || (*opcode <= MOVS + 1 && source % MACHINE_PAGE == 0);
}

#endif

/* Zero for a new thread. Only its handler uses it. */
struct mode_account {
  struct weight_ticks ticks; /* when they were last read */
  int64_t owed_ns;
  uint8_t watched;
};

/* In the handler, for a sample of this weight. */
bool mode_is_kernel(struct mode_account *account, const ucontext_t *context, int64_t weight_ns);

#endif
