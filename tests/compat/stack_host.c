/* Checks the functions of <gperftools/stacktrace.h>, as C or as C++, against the return addresses
 * and frame addresses that the compiler reports. A failed check ends it. */
#undef NDEBUG
#include <assert.h>
#include <errno.h>
#include <gperftools/profiler.h>
#include <gperftools/stacktrace.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <ucontext.h>

#define APART __attribute__((noinline))
#define NO_TAIL_CALL() __asm__ volatile("" : : : "memory")

enum { MOST = 64, UNTOUCHED = -7 };
enum way { TRACE, FRAMES, TRACE_WITH_CONTEXT, FRAMES_WITH_CONTEXT, PROFILER, WAYS };

struct stack {
  void *addresses[MOST];
  int sizes[MOST];
  int depth;
  void *return_address; /* of the function that asked */
  char *top;            /* of that function's frame */
};

static int has_sizes(int way) { return way == FRAMES || way == FRAMES_WITH_CONTEXT; }

APART static void take(struct stack *stack, int way, int most, int skip, const void *context) {
  void **addresses = stack->addresses;
  for (int i = 0; i < MOST; i++)
    addresses[i] = NULL, stack->sizes[i] = UNTOUCHED;
  errno = EDOM;
  if (way == TRACE)
    stack->depth = GetStackTrace(addresses, most, skip);
  else if (way == FRAMES)
    stack->depth = GetStackFrames(addresses, stack->sizes, most, skip);
  else if (way == TRACE_WITH_CONTEXT)
    stack->depth = GetStackTraceWithContext(addresses, most, skip, context);
  else if (way == FRAMES_WITH_CONTEXT)
    stack->depth = GetStackFramesWithContext(addresses, stack->sizes, most, skip, context);
  else
    stack->depth = ProfilerGetStackTrace(addresses, most, skip, context);
  assert(errno == EDOM);
  assert(addresses[stack->depth] == NULL && stack->sizes[stack->depth] == UNTOUCHED);
  stack->return_address = __builtin_return_address(0);
  stack->top = (char *)__builtin_dwarf_cfa();
}

APART static void check_plain_calls(int way) {
  struct stack whole;
  struct stack part;
  take(&whole, way, MOST - 1, 0, NULL);
  assert(whole.depth >= 4 && whole.addresses[1] == whole.return_address);
  assert(whole.addresses[2] == __builtin_return_address(0));
  if (has_sizes(way)) {
    assert(whole.sizes[1] == (char *)__builtin_dwarf_cfa() - whole.top);
    assert(whole.sizes[whole.depth - 1] == 0);
  }
  take(&part, way, 2, 1, NULL);
  assert(part.depth == 2 && part.addresses[0] == part.return_address);
  assert(part.addresses[1] == whole.addresses[2]);
  assert(part.sizes[0] == whole.sizes[1] && part.sizes[1] == whole.sizes[2]);
  take(&part, way, 0, 0, NULL);
  assert(part.depth == 0);
  take(&part, way, MOST - 1, whole.depth, NULL);
  assert(part.depth == 0);
}

static void *check_each_way(void *rounds) {
  for (intptr_t i = 0; i < (intptr_t)rounds * WAYS; i++)
    check_plain_calls((int)(i % WAYS));
  return NULL;
}

static void check_many_threads(void) {
  pthread_t threads[8];
  for (int i = 0; i < 8; i++)
    assert(pthread_create(&threads[i], NULL, check_each_way, (void *)50) == 0);
  for (int i = 0; i < 8; i++)
    pthread_join(threads[i], NULL);
}

static void *raiser_returns_to;
static volatile int handled;

/* The stack is take, this handler, the trampoline, and then the interrupted code. */
static void on_signal(int number, siginfo_t *info, void *context) {
  static struct stack stack;
  (void)number, (void)info;
#ifdef __x86_64__
  const uintptr_t pc = (uintptr_t)((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];
#else
  const uintptr_t pc = ((ucontext_t *)context)->uc_mcontext.pc;
#endif
  for (int i = 0; i < 2 * WAYS; i++) {
    take(&stack, i % WAYS, MOST - 1, 2, i < WAYS ? context : NULL);
    assert(stack.addresses[0] == __builtin_return_address(0));
    assert((uintptr_t)stack.addresses[1] == pc);
    assert(!has_sizes(i % WAYS) || stack.sizes[0] == 0);
    int at = 2;
    while (at < stack.depth && stack.addresses[at] != raiser_returns_to)
      at++;
    assert(at < stack.depth);
  }
  handled++;
}

APART static void check_in_handler(int flags) {
  struct sigaction action;
  memset(&action, 0, sizeof action);
  action.sa_sigaction = on_signal;
  action.sa_flags = SA_SIGINFO | flags;
  sigaction(SIGUSR1, &action, NULL);
  raiser_returns_to = __builtin_return_address(0);
  assert(raise(SIGUSR1) == 0);
  NO_TAIL_CALL();
}

int main(void) {
  static char alternate[24 << 10];
  stack_t stack;
  memset(&stack, 0, sizeof stack);
  stack.ss_sp = alternate;
  stack.ss_size = sizeof alternate;
  assert(sigaltstack(&stack, NULL) == 0);
  check_in_handler(SA_ONSTACK);
  check_in_handler(0);
  assert(handled == 2);
  check_each_way((void *)1);
  check_many_threads();
  return 0;
}
