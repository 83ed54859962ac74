/* Steps from the first and the last address of every row of a library's CFI, as we do and as
 * libunwind does, with made-up registers on a made-up stack.
 *
 *   every_row [LIBRARY]        the default is libc */
#include "support/random.h"
#include "unwind/own_stack.h"

#define UNW_LOCAL_ONLY
#include <dlfcn.h>
#include <libunwind.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>

enum { WORDS = 1 << 20, MAX_REPORTS = 10 };

/* Each word, and each register, points into the middle, so that any frame or load stays inside. */
static uintptr_t words[WORDS];
static ucontext_t context;
static struct walker walker;
static struct {
  unsigned long rows, complex, faults;
} seen;

static uintptr_t *register_of(unsigned number) {
  return (uintptr_t *)((char *)&context + machine_register_offset(number));
}

static void make_stack(void) {
  struct random dice = random_seeded(1);
  for (size_t i = 0; i < WORDS; i++)
    words[i] = (uintptr_t)&words[WORDS / 4 + random_below(&dice, WORDS / 8)];
  for (unsigned number = 0; number < MACHINE_REGISTERS; number++)
    *register_of(number) = (uintptr_t)&words[WORDS / 4 + 512 * (size_t)number];
  *register_of(MACHINE_SP) = (uintptr_t)&words[WORDS / 8];
}

static bool open_cursor(unw_cursor_t *cursor, uintptr_t address) {
  /* On aarch64, libunwind 1.8 can mistake the code at an unaligned pc for a signal return. */
  *register_of(MACHINE_PC) = MACHINE_HAS_LR ? address & ~(uintptr_t)3 : address;
  return unw_init_local2(cursor, (unw_context_t *)&context, UNW_INIT_SIGNAL_FRAME) == 0;
}

/* A pc of 0 is the end of the stack. */
static struct registers step_as_libunwind(uintptr_t address) {
  struct registers caller = {0, 0, 0, 0};
  unw_cursor_t cursor;
  if (open_cursor(&cursor, address) && unw_step(&cursor) > 0) {
    unw_get_reg(&cursor, UNW_REG_IP, &caller.pc);
    unw_get_reg(&cursor, UNW_REG_SP, &caller.sp);
    unw_get_reg(&cursor, MACHINE_FP, &caller.fp);
  }
  return caller;
}

/* By the rule, or by the whole row. A pc of 1 is a failure. */
static struct registers step_as_we_do(uintptr_t address, bool uses_row) {
  struct registers registers = machine_registers(&context);
  struct stack_view view = {.own = {(uintptr_t)words, (uintptr_t)(words + WORDS), 0}};
  walker.lookup = (struct code_lookup){.space = &walker.space};
  walker.context = &context;
  walker.frames[0].frame = address;
  const struct rule rule = code_map_rule(&walker.lookup, address);
  seen.complex += !uses_row && rule.kind == RULE_COMPLEX;
  const enum step_result result = uses_row || rule.kind == RULE_COMPLEX
                                      ? walk_step_complex(&walker, walker.frames, &registers, &view)
                                      : step_apply(rule, true, &registers, &view);
  if (result == STEP_OUTERMOST || result == STEP_FAILED || rule.kind == RULE_GUESS)
    return (struct registers){result != STEP_OUTERMOST, 0, 0, 0};
  return registers;
}

/* We keep fp where gcc's CFI is known to be stale: see fp_is_restored. */
static bool has_stale_fp(const struct registers *ours, const struct registers *theirs) {
  const uintptr_t fp = *register_of(MACHINE_FP);
  return walker.space.cfi.row.places[MACHINE_FP].kind == PLACE_AT_EXPRESSION && ours->fp == fp &&
         fp != 0 && theirs->fp == *(const uintptr_t *)fp && fp >= theirs->sp;
}

static void compare_at(uintptr_t address, uintptr_t base) {
  const struct registers theirs = step_as_libunwind(address);
  for (int uses_row = 0; uses_row < 2; uses_row++) {
    const struct registers ours = step_as_we_do(address, uses_row);
    /* libunwind ignores a rule for sp, such as longjmp has. test_cfi checks ours. */
    const bool has_sp_rule = walker.space.cfi.row.places[MACHINE_SP].kind != PLACE_SAME;
    const bool is_same = ours.pc == theirs.pc && (ours.sp == theirs.sp || has_sp_rule) &&
                         (ours.fp == theirs.fp || has_stale_fp(&ours, &theirs));
    if (!is_same && seen.faults++ < MAX_REPORTS)
      printf("at %#lx: pc, sp and fp are %#lx %#lx %#lx, not %#lx %#lx %#lx\n", address - base,
             ours.pc, ours.sp, ours.fp, theirs.pc, theirs.sp, theirs.fp);
  }
}

static struct {
  size_t count;
  uintptr_t addresses[1 << 16];
} edges;

static int note_row(void *unused, void *row, size_t size, unw_word_t start, unw_word_t end) {
  (void)unused, (void)row, (void)size;
  if (start < end && edges.count < sizeof edges.addresses / sizeof(uintptr_t)) {
    edges.addresses[edges.count++] = start;
    edges.addresses[edges.count++] = end - 1;
    seen.rows++;
  }
  return 0;
}

int main(int argc, char **argv) {
  const char *name = argc > 1 ? argv[1] : "libc.so.6";
  void *library = dlopen(name, RTLD_LAZY);
  struct link_map *map;
  struct dl_find_object object;
  if (library == NULL || dlinfo(library, RTLD_DI_LINKMAP, &map) != 0 ||
      _dl_find_object(map->l_ld, &object) != 0) {
    printf("%s\n", dlerror());
    return 1;
  }
  modules_init();
  make_stack();
  /* Its cache does not tell a return address from an exact one. */
  unw_set_caching_policy(unw_local_addr_space, UNW_CACHE_NONE);
  const int32_t *header = object.dlfo_eh_frame;
  for (int32_t i = 0; i < header[2]; i++) {
    unw_cursor_t cursor;
    edges.count = 0;
    if (open_cursor(&cursor, (uintptr_t)header + header[3 + 2 * i]))
      unw_reg_states_iterate(&cursor, note_row, NULL);
    for (size_t j = 0; j < edges.count; j++)
      compare_at(edges.addresses[j], map->l_addr);
  }
  printf("%s: %d functions, %lu rows, %lu complex steps, %lu faults\n", name, header[2], seen.rows,
         seen.complex, seen.faults);
  return seen.faults != 0 || seen.rows < 2 * (unsigned long)header[2];
}
