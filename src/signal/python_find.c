#include "signal/python_find.h"

#include <elf.h>

enum { MOST_DYNAMIC_ENTRIES = 1024, MOST_CHAIN = 256, MOST_NAME_BYTES = 32 };
enum { RELEASE_CANDIDATE = 0xc0 }; /* in a version's last byte; layouts change until then */

struct table {
  struct python_memory memory;
  uintptr_t bias, symbols, strings, hashes;
  bool has_gnu_hashes;
  Elf64_Sym found;
};

static uint64_t read_number(struct python_memory memory, uintptr_t address, size_t size) {
  uint64_t number = 0;
  python_read(memory, &number, address, size);
  return number;
}

static uint32_t hash_entry(const struct table *table, uint64_t index) {
  return (uint32_t)read_number(table->memory, table->hashes + 4 * index, sizeof(uint32_t));
}

/* glibc adds the bias to these entries, and musl does not. */
static void table_open(struct table *table, struct python_symbols module) {
  table->bias = module.bias;
  table->symbols = table->strings = table->hashes = 0;
  table->has_gnu_hashes = false;
  for (size_t i = 0; module.dynamic != 0 && i < MOST_DYNAMIC_ENTRIES; i++) {
    Elf64_Dyn entry;
    python_read(table->memory, &entry, module.dynamic + i * sizeof entry, sizeof entry);
    const uintptr_t address = entry.d_un.d_ptr + (entry.d_un.d_ptr < module.bias ? module.bias : 0);
    if (entry.d_tag == DT_SYMTAB)
      table->symbols = address;
    else if (entry.d_tag == DT_STRTAB)
      table->strings = address;
    else if (entry.d_tag == DT_GNU_HASH || (entry.d_tag == DT_HASH && !table->has_gnu_hashes))
      table->hashes = address;
    else if (entry.d_tag == DT_NULL)
      return;
    table->has_gnu_hashes |= entry.d_tag == DT_GNU_HASH;
  }
}

static bool is_named(struct table *table, uint32_t index, const char *name) {
  char text[MOST_NAME_BYTES];
  Elf64_Sym *symbol = &table->found;
  python_read(table->memory, symbol, table->symbols + index * sizeof *symbol, sizeof *symbol);
  python_read(table->memory, text, table->strings + symbol->st_name, sizeof text);
  for (size_t i = 0; text[i] == name[i]; i++)
    if (name[i] == '\0')
      return symbol->st_shndx != SHN_UNDEF;
  return false;
}

static bool find_by_gnu_hash(struct table *table, const char *name) {
  uint32_t hash = 5381;
  for (const char *at = name; *at != '\0'; at++)
    hash = hash * 33 + (uint8_t)*at;
  const uint32_t bucket_count = hash_entry(table, 0), first = hash_entry(table, 1);
  const uint64_t buckets = 4 + 2 * (uint64_t)hash_entry(table, 2);
  const uint32_t start = bucket_count != 0 ? hash_entry(table, buckets + hash % bucket_count) : 0;
  for (uint32_t i = start; start != 0 && i - start < MOST_CHAIN; i++) {
    const uint32_t entry = hash_entry(table, buckets + bucket_count + i - first);
    if ((entry | 1) == (hash | 1) && is_named(table, i, name))
      return true;
    if ((entry & 1) != 0)
      break;
  }
  return false;
}

static bool find_by_old_hash(struct table *table, const char *name) {
  uint32_t hash = 0;
  for (const char *at = name; *at != '\0'; at++) {
    hash = (hash << 4) + (uint8_t)*at;
    hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
  }
  const uint64_t bucket_count = hash_entry(table, 0);
  uint32_t index = bucket_count != 0 ? hash_entry(table, 2 + hash % bucket_count) : 0;
  for (size_t i = 0; index != 0 && i < MOST_CHAIN; i++) {
    if (is_named(table, index, name))
      return true;
    index = hash_entry(table, 2 + bucket_count + index);
  }
  return false;
}

/* 0 unless the module defines it. */
static uintptr_t address_of(struct table *table, const char *name) {
  const bool is_found =
      table->hashes != 0 &&
      (table->has_gnu_hashes ? find_by_gnu_hash(table, name) : find_by_old_hash(table, name));
  return is_found ? table->bias + table->found.st_value : 0;
}

/* The size differs a little from one platform to the next. */
static const struct python_layout *layout_of(uint64_t version, uintptr_t runtime_bytes) {
  for (size_t i = 0; i < sizeof python_layouts / sizeof *python_layouts; i++) {
    const struct python_layout *layout = &python_layouts[i];
    const uintptr_t slack = layout->runtime_bytes / 32;
    if (version != 0
            ? version >> 16 == (3U << 8 | layout->minor) && (uint8_t)version >= RELEASE_CANDIDATE
            : runtime_bytes + slack - layout->runtime_bytes < 2 * slack)
      return layout;
  }
  return NULL;
}

static uint16_t read_offset(struct python_memory memory, uintptr_t address) {
  return (uint16_t)read_number(memory, address, sizeof(uint16_t));
}

static void choose_layout(struct python_memory memory, struct python_runtime *runtime,
                          uint64_t version, uintptr_t runtime_bytes) {
  const uintptr_t at = runtime->address;
  const bool has_table = read_number(memory, at, sizeof(uint64_t)) == PYTHON_TABLE_COOKIE;
  if (has_table)
    version = read_number(memory, at + PYTHON_TABLE_VERSION, sizeof(uint32_t));
  const struct python_layout *layout = layout_of(version, runtime_bytes);
  if (layout == NULL)
    runtime->comment = PYTHON_LEFT_OUT "this is not a release of CPython " PYTHON_VERSIONS;
  else if (has_table && read_number(memory, at + PYTHON_TABLE_FREE_THREADED, 1) != 0)
    runtime->comment = PYTHON_LEFT_OUT "free-threaded builds are not supported";
  runtime->layout = runtime->comment == NULL ? layout : NULL;
  if (runtime->layout == NULL)
    return;
  runtime->lists = layout->lists;
  if (layout->runtime_bytes == 0)
    runtime->lists =
        (struct python_lists){read_offset(memory, at + layout->lists.first_interpreter),
                              read_offset(memory, at + layout->lists.next_interpreter),
                              read_offset(memory, at + layout->lists.first_state)};
}

bool python_find(struct python_memory memory, const struct python_module *module,
                 struct python_runtime *runtime) {
  struct table table;
  table.memory = memory;
  table_open(&table, module->own);
  runtime->eval_start = address_of(&table, "_PyEval_EvalFrameDefault");
  runtime->eval_bytes = runtime->eval_start != 0 ? table.found.st_size : 0;
  if (runtime->eval_start == 0 && module->section == 0)
    return false;
  runtime->comment = address_of(&table, "_Py_NegativeRefcount") != 0 ? PYTHON_LEFT_OUT
                         "debug builds are not supported"
                                                                     : NULL;
  const uintptr_t version_address = address_of(&table, "Py_Version");
  const uint64_t version =
      version_address != 0 ? read_number(memory, version_address, sizeof(uint32_t)) : 0;
  const uintptr_t own_runtime = address_of(&table, "_PyRuntime") ?: module->section;
  table_open(&table, module->program);
  runtime->address = address_of(&table, "_PyRuntime") ?: own_runtime;
  choose_layout(memory, runtime, runtime->address != 0 ? version : 0, module->section_bytes);
  return true;
}
