/* Runs a library's work with the trap flag set. It keeps its own list of the calls that have not
 * yet returned, and at each instruction compares our walk with that. It needs no CFI to do so.
 *
 *   shadow LIBRARY WORK STEPS PERCENT     that share of the walks must be whole, and none false
 *
 * The library defines `void WORK(int is_warm)`, which is called first with 0 and without stepping.
 */
#include <stdio.h>

#if defined(__x86_64__)

#include "unwind/own_stack.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdlib.h>

enum { MAX_DEPTH = 256, MAX_REPORTS = 5, LONGEST_CALL = 8, TRAP_FLAG = 0x100 };

static struct stack_bounds bounds;
static struct walker walker;
static struct registers before;
static struct {
  uintptr_t return_address, slot;
} calls[MAX_DEPTH];
static unsigned depth;
static unsigned long most_steps, steps, whole, faults, cuts;

static void print_place(const char *what, uintptr_t address) {
  Dl_info info = {.dli_fname = "?"};
  dladdr((void *)address, &info);
  printf("%s %s+%#lx\n", what, info.dli_fname, address - (uintptr_t)info.dli_fbase);
}

/* Code may move sp up for a moment, so a call is over only when its return address is reached. */
static void follow_calls(const struct registers *now) {
  const uintptr_t top = *(const uintptr_t *)now->sp;
  if (depth > 0 && now->pc == calls[depth - 1].return_address && now->sp > calls[depth - 1].slot)
    depth--;
  else if (now->sp == before.sp - 8 && top - before.pc - 1 < LONGEST_CALL && now->pc != top &&
           depth < MAX_DEPTH) {
    calls[depth].return_address = top;
    calls[depth++].slot = now->sp;
  }
  before = *now;
}

static void judge(const ucontext_t *context) {
  struct stack_view view = stack_view_live(&bounds, before.sp);
  walker.context = context;
  const bool is_whole = walk_stack(&walker, &before, &view) == WALK_COMPLETE;
  const struct walk_frame *frames = walk_frames(&walker);
  bool is_false = is_whole && walker.depth <= depth;
  for (unsigned i = 1; i <= depth && i < walker.depth; i++)
    is_false |= frame_address(frames[i].frame) + 1 != calls[depth - i].return_address;
  whole += is_whole;
  if (is_false && faults++ < MAX_REPORTS)
    print_place("a false caller at", before.pc);
  if (!is_whole && cuts++ % 256 == 0 && cuts < 256UL * MAX_REPORTS)
    print_place("a walk ends at", frame_address(frames[walker.depth - 1].frame));
}

static void on_trap(int number __attribute__((unused)), siginfo_t *info __attribute__((unused)),
                    void *argument) {
  ucontext_t *context = argument;
  const struct registers now = machine_registers(context);
  follow_calls(&now);
  if (depth > 0) {
    steps++;
    judge(context);
  }
  if ((depth == 0 && steps > 0) || steps == most_steps)
    context->uc_mcontext.gregs[REG_EFL] &= ~TRAP_FLAG;
}

int main(int argc, char **argv) {
  static char alternate[256 << 10];
  modules_init();
  void *library = argc == 5 ? dlopen(argv[1], RTLD_NOW) : NULL;
  void (*work)(int) = library != NULL ? (void (*)(int))dlsym(library, argv[2]) : NULL;
  if (work == NULL) {
    printf("usage: shadow LIBRARY WORK STEPS PERCENT: %s\n", dlerror());
    return 2;
  }
  most_steps = strtoul(argv[3], NULL, 10);
  bounds = own_stack_bounds();
  sigaltstack(&(stack_t){.ss_sp = alternate, .ss_size = sizeof alternate}, NULL);
  sigaction(SIGTRAP,
            &(struct sigaction){.sa_sigaction = on_trap, .sa_flags = SA_SIGINFO | SA_ONSTACK},
            NULL);
  work(0);
  __asm__ volatile("pushf; orl %0, (%%rsp); popf" : : "i"(TRAP_FLAG) : "cc", "memory");
  work(1);
  printf("%s: %lu instructions, %.2f%% whole, %lu false\n", argv[2], steps,
         100.0 * (double)whole / (double)steps, faults);
  return steps == 0 || faults > 0 || (double)whole < (double)steps * strtod(argv[4], NULL) / 100;
}

#else

int main(void) {
  puts("only x86-64 lets a program step through itself");
  return 77;
}

#endif
