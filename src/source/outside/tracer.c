#include "source/outside/tracer.h"

#include "base/clock.h"
#include "signal/mode.h"
#include "source/outside/proc.h"

#include <elf.h>
#include <errno.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

/* A thread must get a processor before it can stop, and cannot stop in some waits for a disk. */
#define PATIENCE_NS (100 * NS_PER_MS)

static bool read_registers(int tid, struct user_regs_struct *registers) {
  struct iovec room = {registers, sizeof *registers};
  return ptrace(PTRACE_GETREGSET, tid, NT_PRSTATUS, &room) == 0 &&
         room.iov_len == sizeof *registers;
}

#if defined(__x86_64__)

static void take_registers(const struct user_regs_struct *r, int tid, struct snapshot *snapshot) {
  snapshot->copy.registers = (struct all_registers){
      .known = (1 << MACHINE_REGISTERS) - 1,
      .values = {r->rax, r->rdx, r->rcx, r->rbx, r->rsi, r->rdi, r->rbp, r->rsp, r->r8, r->r9,
                 r->r10, r->r11, r->r12, r->r13, r->r14, r->r15, r->rip}};
  snapshot->syscall = (long)r->orig_rax;
  snapshot->is_in_kernel = snapshot->syscall >= 0;
  if (!snapshot->is_in_kernel && (r->eflags & MODE_RESUME_FLAG) != 0) {
    uint8_t code[] = {0, 0, 0};
    proc_read_memory(tid, r->rip, code, sizeof code);
    snapshot->is_in_kernel = mode_is_fault(code, r->rsi, r->rdi);
  }
}

/* Most calls that a stop interrupts start again by themselves, but a few fail with EINTR, such as
 * epoll_wait. Those are given the kernel's code for "start again, unless a handler runs". */
static void undo_interruption(int tid) {
  enum { RESTART_UNLESS_HANDLED = 514 };
  struct user_regs_struct registers;
  if (read_registers(tid, &registers) && (long)registers.rax == -EINTR &&
      (long)registers.orig_rax >= 0 && registers.orig_rax != SYS_close)
    ptrace(PTRACE_POKEUSER, tid, offsetof(struct user, regs.rax), -(long)RESTART_UNLESS_HANDLED);
}

#else

static void take_registers(const struct user_regs_struct *r, int tid, struct snapshot *snapshot) {
  for (unsigned number = 0; number < MACHINE_SP; number++)
    all_registers_set(&snapshot->copy.registers, number, r->regs[number]);
  all_registers_set(&snapshot->copy.registers, MACHINE_SP, r->sp);
  all_registers_set(&snapshot->copy.registers, MACHINE_PC, r->pc);
  /* The kernel has forgotten the call by now, but its number is still in x8. */
  uint32_t code[2] = {0, 0};
  proc_read_memory(tid, r->pc - 4, code, sizeof code);
  snapshot->syscall = code[0] == 0xd4000001 || code[1] == 0xd4000001 ? (long)r->regs[8] : -1;
  snapshot->is_in_kernel = snapshot->syscall >= 0;
}

/* The call's first argument is lost by the time of the stop. */
static void undo_interruption(int tid) { (void)tid; }

#endif

/* Frame records outside the copy lead to another stack, such as a goroutine's. */
static void read_chain(struct snapshot *snapshot, int tid) {
  struct stack_copy *copy = &snapshot->copy;
  const uintptr_t sp = copy->registers.values[MACHINE_SP];
  uintptr_t record[2] = {copy->registers.values[MACHINE_FP], 0};
  copy->chain = snapshot->chain;
  for (copy->chain_depth = 0; copy->chain_depth < TRACER_MOST_CHAIN; copy->chain_depth++) {
    const uintptr_t at = record[0];
    if (at >= sp && at - sp + sizeof record <= copy->size)
      memcpy(record, copy->bytes + (at - sp), sizeof record);
    else if (at < MACHINE_PAGE || at % 8 != 0 ||
             proc_read_memory(tid, at, record, sizeof record) < sizeof record)
      return;
    snapshot->chain[copy->chain_depth] = record[1];
  }
}

void snapshot_read_stack(struct snapshot *snapshot, int tid, size_t copy_bytes) {
  struct stack_copy *copy = &snapshot->copy;
  copy->bytes = (const uint8_t *)snapshot->words;
  copy->size =
      proc_read_memory(tid, copy->registers.values[MACHINE_SP], snapshot->words, copy_bytes);
  copy->reaches_end = copy->size < copy_bytes;
  copy->chain_depth = 0;
  if ((copy->registers.known >> MACHINE_FP & 1) != 0)
    read_chain(snapshot, tid);
  if (snapshot->read_more != NULL)
    snapshot->read_more(snapshot->context);
}

/* A stop for a signal that came meanwhile has no event, and that signal is passed on. Since the
 * stop was not waited for, the kernel would pass it on too if we died now. */
void tracer_release(const siginfo_t *stop) {
  if (stop->si_status == (PTRACE_EVENT_STOP << 8 | SIGTRAP))
    undo_interruption(stop->si_pid);
  ptrace(PTRACE_DETACH, stop->si_pid, 0L, stop->si_status >> 8 == 0 ? (long)stop->si_status : 0L);
}

static int await_stop(int tid, int64_t patience_ns, siginfo_t *stop) {
  const int64_t deadline_ns = clock_read_ns(CLOCK_MONOTONIC) + patience_ns;
  sigset_t child;
  sigemptyset(&child);
  sigaddset(&child, SIGCHLD);
  for (;;) {
    stop->si_pid = 0;
    if (waitid(P_PID, (id_t)tid, stop, WEXITED | WNOHANG | WNOWAIT | __WALL) != 0)
      return -ESRCH;
    if (stop->si_pid != 0)
      return stop->si_code == CLD_TRAPPED ? 0 : -ESRCH;
    const int64_t left_ns = deadline_ns - clock_read_ns(CLOCK_MONOTONIC);
    const struct timespec left = clock_timespec(left_ns);
    if (left_ns <= 0)
      return -ETIMEDOUT;
    sigtimedwait(&child, NULL, &left);
    siginfo_t other = {.si_signo = 0};
    if (waitid(P_ALL, 0, &other, WEXITED | WNOHANG | WNOWAIT | __WALL) == 0 &&
        other.si_code == CLD_TRAPPED && other.si_pid != tid)
      tracer_release(&other); /* it was late, and must not wait for this one */
  }
}

void tracer_await_late(int tid) {
  siginfo_t stop;
  if (proc_read_status(tid, "TracerPid") == getpid() && await_stop(tid, NS_PER_S, &stop) == 0)
    tracer_release(&stop);
}

static int take(int tid, size_t copy_bytes, struct snapshot *snapshot) {
  siginfo_t stop;
  struct user_regs_struct registers;
  if (ptrace(PTRACE_SEIZE, tid, 0L, 0L) != 0 || ptrace(PTRACE_INTERRUPT, tid, 0L, 0L) != 0)
    return -errno;
  int result = await_stop(tid, PATIENCE_NS, &stop);
  if (result < 0)
    return result;
  errno = 0;
  if (read_registers(tid, &registers) && proc_read_schedule(tid, &snapshot->schedule)) {
    take_registers(&registers, tid, snapshot);
    snapshot_read_stack(snapshot, tid, copy_bytes);
  } else {
    result = errno != 0 ? -ESRCH : -ENOEXEC;
  }
  tracer_release(&stop);
  return result;
}

/* If the terminal stopped us now, the thread would stay stopped with us. */
int tracer_take(int tid, size_t copy_bytes, struct snapshot *snapshot) {
  sigset_t stops, before;
  sigemptyset(&stops);
  sigaddset(&stops, SIGTSTP);
  sigaddset(&stops, SIGTTIN);
  sigaddset(&stops, SIGTTOU);
  pthread_sigmask(SIG_BLOCK, &stops, &before);
  const int result = take(tid, copy_bytes, snapshot);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  return result;
}
