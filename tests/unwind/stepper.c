/* Runs a library built from subject.c with the trap flag set, and at each instruction compares
 * every way that we walk with libunwind's own walk.
 *
 *   stepper LIBRARY permanent|unloadable */
#include <stdio.h>

#if defined(__x86_64__)

#include "support/random.h"
#include "unwind/own_stack.h"

#define UNW_LOCAL_ONLY
#include <dlfcn.h>
#include <libunwind.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

enum { MAX_DEPTH = 64, MAX_REPORTS = 5, TRAMPOLINE_SIZE = 9, LONGEST_INSTRUCTION = 15 };

struct trace {
  uint32_t depth;
  struct {
    uintptr_t address, sp;
  } frames[MAX_DEPTH];
};

static struct stack_bounds bounds;
static struct walker copying, forgetful, remembering, occasional;
static struct trace expected;
static struct random dice;
static uintptr_t trampoline;
static struct {
  unsigned steps, faults, libunwind_lost, in_vdso, in_loader, in_nested_handler, on_alternate_stack;
} seen;

__attribute__((noinline)) static void start_stepping(void) {
  __asm__ volatile("pushf; .cfi_adjust_cfa_offset 8; orl $0x100, (%%rsp);"
                   "popf; .cfi_adjust_cfa_offset -8" ::
                       : "cc", "memory");
}

__attribute__((noinline)) static void stop_stepping(void) { __asm__ volatile(""); }

/* Sets `expected`, unless libunwind has no CFI here or does not arrive at the thread's entry. */
static bool trace_with_libunwind(ucontext_t *context, uintptr_t interrupted_pc) {
  unw_proc_info_t procedure;
  unw_cursor_t cursor;
  if (unw_get_proc_info_by_ip(unw_local_addr_space, interrupted_pc, &procedure, NULL) != 0 ||
      unw_init_local2(&cursor, context, UNW_INIT_SIGNAL_FRAME) != 0)
    return false;
  struct trace trace = {0};
  unsigned signals = 0;
  bool exact = true;
  do {
    unw_word_t pc;
    unw_word_t sp;
    unw_get_reg(&cursor, UNW_REG_IP, &pc);
    unw_get_reg(&cursor, UNW_REG_SP, &sp);
    trace.frames[trace.depth].address = pc - !exact;
    trace.frames[trace.depth++].sp = sp;
    exact = pc - trampoline < TRAMPOLINE_SIZE;
    signals += exact;
  } while (trace.depth < MAX_DEPTH && unw_step(&cursor) > 0);
  if (expected.depth > 0 &&
      trace.frames[trace.depth - 1].sp != expected.frames[expected.depth - 1].sp)
    return false;
  seen.in_nested_handler += signals == 2;
  expected = trace;
  return true;
}

/* libunwind is lost in lld's PLT, which has no CFI, and at the end of a frame that gcc realigned,
 * whose CFI is wrong. The true callers are those of the previous instruction, and that instruction
 * too if it was a call. */
static void trace_from_previous(const struct registers *now) {
  const uintptr_t top_word = *(const uintptr_t *)now->sp;
  if (now->sp == expected.frames[0].sp - 8 &&
      top_word - expected.frames[0].address <= LONGEST_INSTRUCTION) {
    expected.frames[0].address = top_word - 1;
    memmove(expected.frames + 1, expected.frames, expected.depth++ * sizeof expected.frames[0]);
  }
  expected.frames[0].address = now->pc;
  expected.frames[0].sp = now->sp;
  seen.libunwind_lost++;
}

static void print_frame(const char *whose, uintptr_t address, uintptr_t sp) {
  Dl_info info = {.dli_fname = "?"};
  dladdr((void *)address, &info);
  printf("  %s %s+%#lx, sp %#lx\n", whose, info.dli_fname, address - (uintptr_t)info.dli_fbase, sp);
}

static void compare(const char *way, const struct walker *walker, enum walk_result result) {
  const struct walk_frame *frames = walk_frames(walker);
  bool same = result == WALK_COMPLETE && walker->depth == expected.depth;
  for (uint32_t i = 0; same && i < expected.depth; i++)
    same = frame_address(frames[i].frame) == expected.frames[i].address &&
           frames[i].sp == expected.frames[i].sp;
  if (same || seen.faults++ >= MAX_REPORTS)
    return;
  printf("step %u: the walk %s differs (result %d)\n", seen.steps, way, result);
  for (uint32_t i = 0; i < expected.depth; i++)
    print_frame("expected", expected.frames[i].address, expected.frames[i].sp);
  for (uint32_t i = 0; i < walker->depth && i < MAX_DEPTH; i++)
    print_frame("walked  ", frame_address(frames[i].frame), frames[i].sp);
}

static void compare_live(const char *way, struct walker *walker, const ucontext_t *context) {
  const struct registers now = machine_registers(context);
  struct stack_view view = stack_view_live(&bounds, now.sp);
  walker->context = context;
  compare(way, walker, walk_stack(walker, &now, &view));
}

/* A walk that is not live trusts no address, so the kernel copies the tables that it reads. */
static void compare_copy(const ucontext_t *context) {
  static uint8_t bytes[256 << 10];
  const struct registers now = machine_registers(context);
  const uintptr_t low = now.sp - MACHINE_RED_ZONE;
  if (bounds.top - low > sizeof bytes)
    return;
  memcpy(bytes, (const void *)low, bounds.top - low);
  struct stack_view view = {.own = {low, bounds.top, (uintptr_t)bytes - low}};
  copying.context = context;
  compare("of a copy", &copying, walk_stack(&copying, &now, &view));
}

static bool is_in_module(uintptr_t address, uintptr_t start) {
  struct dl_find_object object;
  return _dl_find_object((void *)address, &object) == 0 &&
         (uintptr_t)object.dlfo_map_start == start;
}

static void on_trap(int number __attribute__((unused)), siginfo_t *info __attribute__((unused)),
                    void *argument) {
  ucontext_t *context = argument;
  const struct registers now = machine_registers(context);
  if (now.pc == (uintptr_t)stop_stepping)
    context->uc_mcontext.gregs[REG_EFL] &= ~0x100;
  seen.steps++;
  seen.in_vdso += is_in_module(now.pc, getauxval(AT_SYSINFO_EHDR));
  seen.in_loader += is_in_module(now.pc, getauxval(AT_BASE));
  seen.on_alternate_stack +=
      now.sp - (uintptr_t)context->uc_stack.ss_sp < context->uc_stack.ss_size;

  if (!trace_with_libunwind(context, now.pc))
    trace_from_previous(&now);

  compare_copy(context);
  forgetful.reusable = 0;
  compare_live("without memory", &forgetful, context);
  compare_live("that remembers the last instruction", &remembering, context);
  if (random_below(&dice, 20) == 0)
    compare_live("that remembers an older stack", &occasional, context);
}

static bool install_handler(void) {
  static char alternate[256 << 10];
  const stack_t stack = {.ss_sp = alternate, .ss_size = sizeof alternate};
  struct sigaction action = {.sa_sigaction = on_trap, .sa_flags = SA_SIGINFO | SA_ONSTACK};
  if (sigaltstack(&stack, NULL) != 0 || sigaction(SIGTRAP, &action, NULL) != 0 ||
      sigaction(SIGTRAP, NULL, &action) != 0)
    return false;
  trampoline = (uintptr_t)action.sa_restorer;
  return true;
}

static void require(bool holds, const char *what) {
  if (holds)
    return;
  printf("failed: %s\n", what);
  exit(1);
}

static bool is_permanent(void *function) {
  const struct module *module = module_find((uintptr_t)function);
  require(module != NULL, "the library is known");
  return module->is_permanent;
}

int main(int argc, char **argv) {
  require(argc == 3, "usage: stepper LIBRARY permanent|unloadable");
  modules_init();
  void *library = dlopen(argv[1], RTLD_LAZY);
  require(library != NULL, "the library opens");
  int (*run)(void (*)(void)) = (int (*)(void (*)(void)))dlsym(library, "subject_run");
  bounds = own_stack_bounds();
  dice = random_seeded(1);
  require(run != NULL && install_handler(), "setting up");
  /* Its cache does not tell a return address from an exact one. */
  unw_set_caching_policy(unw_local_addr_space, UNW_CACHE_NONE);

  start_stepping();
  run(start_stepping);
  stop_stepping();

  printf("%u instructions, %u beyond libunwind, %u faults\n", seen.steps, seen.libunwind_lost,
         seen.faults);
  require(seen.faults == 0, "every walk is right");
  require(seen.in_loader > 0, "a lazy binding was stepped through");
  require(seen.in_vdso > 0 || getauxval(AT_SYSINFO_EHDR) == 0, "the vDSO was stepped through");
  require(seen.in_nested_handler > 0 && seen.on_alternate_stack > 0, "handlers were stepped");
  require(seen.libunwind_lost < seen.steps / 10, "libunwind judged nearly every instruction");
  require(is_permanent((void *)run) == (strcmp(argv[2], "permanent") == 0), argv[2]);
  return 0;
}

#else

int main(void) {
  puts("only x86-64 lets a program step through itself");
  return 77;
}

#endif
