#include "unwind/compiler.h"

#include "base/memory.h"
#include "unwind/code_reader.h"
#include "unwind/stubs.h"

#include <string.h>

/* The chunk being compiled. Rules are appended in order, up to `done`. */
static struct draft {
  struct cfi_table entry; /* of the function being read, which spares libunwind a search */
  uintptr_t start, end, done;
  uint32_t count;
  struct rule rules[RULE_CHUNK_SIZE];
} draft;

static void append(uintptr_t end, struct rule rule) {
  if (end > draft.end)
    end = draft.end;
  if (end <= draft.done)
    return;
  const struct rule *last = draft.count > 0 ? &draft.rules[draft.count - 1] : NULL;
  rule.start = (uint16_t)(draft.done - draft.start);
  if (last == NULL || last->kind != rule.kind || last->cfa_offset != rule.cfa_offset ||
      last->ra_slot != rule.ra_slot || last->fp_slot != rule.fp_slot)
    draft.rules[draft.count++] = rule;
  draft.done = end;
}

/* Appends nothing unless the next bytes belong to a PLT. */
static void append_stub(void) {
  const uintptr_t start = draft.done;
  uint8_t code[STUB_SIZE];
  struct rule rules[2];
  if (!code_reader_copy(code, start, sizeof code))
    return;
  const size_t split = stub_header_rules(code, rules);
  if (split != 0) {
    append(start + split, rules[0]);
    append(start + STUB_SIZE, rules[1]);
  } else if (stub_rule(code, rules)) {
    append(start + STUB_SIZE, rules[0]);
  }
}

/* Appends rules for code that no CFI covers. A gap smaller than a stub is padding between
 * functions, which never runs, so the previous rule is extended over it. */
static void append_gap(uintptr_t end) {
  static const struct rule guess = {.kind = RULE_GUESS};
  if (draft.done < end && end - draft.done < STUB_SIZE && draft.count > 0) {
    draft.done = end;
    return;
  }
  while (draft.done < end) {
    const uintptr_t next = (draft.done | (STUB_SIZE - 1)) + 1;
    if (next - draft.done == STUB_SIZE && next <= end)
      append_stub();
    append(next < end ? next : end, guess);
  }
}

static void on_row(void *context, uintptr_t start, uintptr_t end, struct rule rule) {
  (void)context;
  append_gap(start < draft.end ? start : draft.end);
  append(end, rule);
}

static bool find_table(uintptr_t address, struct cfi_table *table) {
  (void)address;
  *table = draft.entry;
  return true;
}

static uintptr_t function_at(const struct cfi_table *table, size_t index) {
  struct cfi_entry entry;
  if (!code_reader_copy(&entry, table->entries + index * sizeof entry, sizeof entry))
    return UINTPTR_MAX;
  return table->header + (uintptr_t)(intptr_t)entry.function;
}

/* The last function that starts at or before `address`, or the first. */
static size_t first_function(const struct cfi_table *table, uintptr_t address) {
  size_t first = 0;
  for (size_t count = table->count; count > 1; count -= count / 2)
    if (function_at(table, first + count / 2) <= address)
      first += count / 2;
  return first;
}

bool compiler_compile(const struct cfi_module *cfi, const struct module *module,
                      uintptr_t address) {
  const uintptr_t stable_size = module->code.permanent ? module->table_high - module->table_low : 0;
  const struct cfi_target target = {find_table, code_reader_word, module->table_low, stable_size};
  const size_t index = (address - module->code.text_start) >> RULE_CHUNK_SHIFT;
  if (atomic_load_explicit(&module->code.chunks[index], memory_order_relaxed) != NULL)
    return true;

  draft.start = draft.done = module->code.text_start + (index << RULE_CHUNK_SHIFT);
  draft.end = draft.start + RULE_CHUNK_SIZE;
  draft.count = 0;
  code_reader_reset(module->table_low, module->table_low + stable_size);
  for (size_t i = first_function(&module->table, draft.start); i < module->table.count; i++) {
    const uintptr_t function = function_at(&module->table, i);
    if (function >= draft.end)
      break;
    draft.entry = (struct cfi_table){module->table.header,
                                     module->table.entries + i * sizeof(struct cfi_entry), 1};
    cfi->rows(&target, function, draft.start, draft.end, on_row, NULL);
  }
  append_gap(draft.end);

  const size_t size = draft.count * sizeof *draft.rules;
  struct rule_chunk *chunk = module_is_current(module) ? memory_alloc(sizeof *chunk + size) : NULL;
  if (chunk == NULL)
    return false;
  chunk->count = draft.count;
  memcpy(chunk->rules, draft.rules, size);
  /* Pairs with code_map_rule. */
  atomic_store_explicit(&module->code.chunks[index], chunk, memory_order_release);
  return true;
}
