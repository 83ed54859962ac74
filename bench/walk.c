/* Our walk beside libunwind's, libgcc's and a walk by frame pointers, on one warm stack of 64
 * distinct functions: first built without frame pointers, then with them. */
#include "chain.h"
#include "race.h"
#include "unwind/own_stack.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unwind.h>

enum { CHAIN_DEPTH = 64, CHANGED_FRAMES = 4, MAX_DEPTH = 128 };

/* Return addresses, leaf first. */
struct trace {
  size_t depth;
  void *addresses[MAX_DEPTH];
};

static struct trace trace;
static struct walker walker;
static struct stack_bounds bounds;
static const void *outermost_record; /* where frame pointers end: libc keeps none */
static bool has_frame_pointers, missed;

static int (*libunwind_backtrace)(void **addresses, int size);
static _Unwind_Reason_Code (*libgcc_backtrace)(_Unwind_Trace_Fn visit, void *argument);
static _Unwind_Ptr (*libgcc_get_ip)(struct _Unwind_Context *context);

static void require(bool holds, const char *subject, const char *complaint) {
  if (holds)
    return;
  fprintf(stderr, "bench/walk: %s %s\n", subject, complaint);
  exit(2);
}

/* Both libraries export _Unwind_Backtrace, so neither is linked: opened locally, each binds to its
 * own functions. */
static void *function_of(const char *library, const char *name) {
  void *handle = dlopen(library, RTLD_NOW | RTLD_LOCAL | RTLD_DEEPBIND);
  require(handle != NULL, library, "cannot be opened");
  void *function = dlsym(handle, name);
  Dl_info info;
  require(function != NULL && dladdr(function, &info) && strstr(info.dli_fname, library) != NULL,
          name, "does not come from the expected library");
  return function;
}

static inline __attribute__((always_inline)) void walk_ours(void) {
  const struct registers registers = own_registers();
  struct stack_view view = stack_view_live(&bounds, registers.sp);
  require(walk_stack(&walker, &registers, &view) == WALK_COMPLETE, "our walk", "is incomplete");
}

FRAME static void run_without_memory(size_t repeats) {
  while (repeats-- > 0) {
    walker.reusable = 0;
    walk_ours();
  }
}

/* The walker is made to remember other functions in the innermost frames. To it, that is the same
 * as a stack that changed, and no calls or returns are timed with the walk. */
FRAME static void run_with_memory(size_t repeats) {
  while (repeats-- > 0) {
    struct walk_frame *remembered = (struct walk_frame *)walk_frames(&walker);
    for (size_t i = 0; i < CHANGED_FRAMES; i++)
      remembered[i].frame = MACHINE_PAGE;
    walk_ours();
  }
}

FRAME static void run_libunwind(size_t repeats) {
  while (repeats-- > 0)
    trace.depth = (size_t)libunwind_backtrace(trace.addresses, MAX_DEPTH);
}

static _Unwind_Reason_Code note_frame(struct _Unwind_Context *context,
                                      void *argument __attribute__((unused))) {
  void *address = (void *)libgcc_get_ip(context);
  if (address != NULL && trace.depth < MAX_DEPTH)
    trace.addresses[trace.depth++] = address;
  return _URC_NO_REASON;
}

FRAME static void run_libgcc(size_t repeats) {
  while (repeats-- > 0) {
    trace.depth = 0;
    libgcc_backtrace(note_frame, NULL);
  }
}

static void *const *innermost_record;

FRAME static void run_frame_pointers(size_t repeats) {
  while (repeats-- > 0) {
    size_t depth = 0;
    for (void *const *record = innermost_record;
         (const void *)record < outermost_record && depth < MAX_DEPTH; record = record[0])
      trace.addresses[depth++] = (void *)machine_strip_signature((uintptr_t)record[1]);
    trace.depth = depth;
    ESCAPE(&trace);
  }
}

/* What the contender found in its last walk, from the innermost function of the chain outwards. */
static struct trace trace_of(const struct contender *contender, const void *innermost) {
  trace.depth = 0;
  contender->run(2);
  if (contender->run == run_without_memory || contender->run == run_with_memory)
    for (; trace.depth < walker.depth && trace.depth < MAX_DEPTH; trace.depth++)
      trace.addresses[trace.depth] =
          (void *)(frame_address(walk_frames(&walker)[trace.depth].frame) + 1);
  struct trace outer = {0};
  for (size_t i = 0; i < trace.depth; i++)
    if (outer.depth > 0 || trace.addresses[i] == innermost)
      outer.addresses[outer.depth++] = trace.addresses[i];
  return outer;
}

static void require_same_frames(const struct contender *contenders, size_t count,
                                const void *innermost) {
  const struct trace first = trace_of(&contenders[0], innermost);
  for (size_t i = 1; i < count; i++) {
    const struct trace other = trace_of(&contenders[i], innermost);
    require(other.depth >= CHAIN_DEPTH &&
                (other.depth == first.depth || contenders[i].run == run_frame_pointers) &&
                memcmp(first.addresses, other.addresses, other.depth * sizeof(void *)) == 0,
            contenders[i].name, "found other frames");
  }
}

FRAME static void measure(void) {
  enum { COLD, WARM, LIBUNWIND, LIBGCC, POINTERS };
  struct contender all[] = {
      [COLD] = {.name = "ours, no memory", .run = run_without_memory},
      [WARM] = {.name = "ours, 4 frames changed", .run = run_with_memory},
      [LIBUNWIND] = {.name = "unw_backtrace", .run = run_libunwind},
      [LIBGCC] = {.name = "libgcc", .run = run_libgcc},
      [POINTERS] = {.name = "frame pointers", .run = run_frame_pointers},
  };
  const size_t count = POINTERS + has_frame_pointers;
  innermost_record = __builtin_frame_address(0);
  require_same_frames(all, count, __builtin_return_address(0));
  race_run(all, count);

  printf("A walk through %d functions %s frame pointers (%u frames in all)\n", CHAIN_DEPTH,
         has_frame_pointers ? "with" : "without", walker.depth);
  for (size_t i = 0; i < count; i++)
    race_print_cost(&all[i]);
  missed |= !race_print_ratio(&all[COLD], &all[LIBUNWIND], 1.3);
  missed |= !race_print_ratio(&all[WARM], &all[LIBUNWIND], 4);
  race_print_ratio(&all[COLD], &all[LIBGCC], 0);
  if (has_frame_pointers)
    missed |= !race_print_ratio(&all[WARM], &all[POINTERS], 1 / 1.5);
}

CHAIN_64(bare_, measure, false)
CHAIN_64(framed_, measure, true)

int main(void) {
  modules_init();
  libunwind_backtrace = function_of("libunwind.so.8", "unw_backtrace");
  libgcc_backtrace = function_of("libgcc_s.so.1", "_Unwind_Backtrace");
  libgcc_get_ip = function_of("libgcc_s.so.1", "_Unwind_GetIP");
  bounds = own_stack_bounds();
  outermost_record = __builtin_frame_address(0);

  bare_();
  has_frame_pointers = true;
  framed_();
  return missed;
}
