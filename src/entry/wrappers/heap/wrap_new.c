/* C++'s operators new and delete, by their mangled names.
 *
 * Those of a C++ runtime or an allocator amount to malloc and free, so normally we go straight to
 * these: a block is counted once, at the size asked for, and at the caller of new. A failure is
 * passed on to the hidden operator, which calls the new_handler and throws through our frames.
 *
 * If the program has replaced any operator, every call is passed on, as the others may be defined
 * in terms of that one. A block is then counted where it reaches the allocator. */
#include "entry/wrappers/heap/wrap.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>

// clang-format off
/* Name, parameters, arguments, and for new: the alignment and whether it may throw. */
#define NEW_OPERATORS(X, n)                                                                        \
  X(_Zn##n##m, (size_t size), (size), 0, true)                                                     \
  X(_Zn##n##mRKSt9nothrow_t, (size_t size, const void *tag), (size, tag), 0, false)                \
  X(_Zn##n##mSt11align_val_t, (size_t size, size_t align), (size, align), align, true)             \
  X(_Zn##n##mSt11align_val_tRKSt9nothrow_t, (size_t size, size_t align, const void *tag),          \
    (size, align, tag), align, false)
#define DELETE_OPERATORS(X, d)                                                                     \
  X(_Zd##d##Pv, (void *block), (block))                                                            \
  X(_Zd##d##Pvm, (void *block, size_t size), (block, size))                                        \
  X(_Zd##d##PvRKSt9nothrow_t, (void *block, const void *tag), (block, tag))                        \
  X(_Zd##d##PvSt11align_val_t, (void *block, size_t align), (block, align))                        \
  X(_Zd##d##PvmSt11align_val_t, (void *block, size_t size, size_t align), (block, size, align))    \
  X(_Zd##d##PvSt11align_val_tRKSt9nothrow_t, (void *block, size_t align, const void *tag),         \
    (block, align, tag))
#define OPERATORS(NEW, DELETE)                                                                     \
  NEW_OPERATORS(NEW, w) NEW_OPERATORS(NEW, a) DELETE_OPERATORS(DELETE, l) DELETE_OPERATORS(DELETE, a)
// clang-format on

#define ENUMERATOR(name, ...) OPERATOR##name,
#define NAME(name, ...) #name,

enum operator_id { OPERATORS(ENUMERATOR, ENUMERATOR) OPERATOR_COUNT };
enum route { ROUTE_UNKNOWN, ROUTE_DIRECT, ROUTE_PASS_ON };

static const char *const names[OPERATOR_COUNT] = {OPERATORS(NAME, NAME)};

/* Every thread that searches stores the same values, and then the route (release). */
static _Atomic(void *) hidden_operators[OPERATOR_COUNT];
static _Atomic(enum route) route;

struct search {
  uintptr_t address;
  const char *name;
};

static int note_if_holder(struct dl_phdr_info *module, size_t size, void *context) {
  struct search *search = context;
  (void)size;
  for (const ElfW(Phdr) *at = module->dlpi_phdr; at < module->dlpi_phdr + module->dlpi_phnum; at++)
    if (at->p_type == PT_LOAD && search->address - module->dlpi_addr - at->p_vaddr < at->p_memsz)
      search->name = module->dlpi_name;
  return search->name != NULL;
}

/* The loader's own copy of the module's name, so pointers can be compared. NULL outside any. */
static const char *module_of(const void *address) {
  struct search search = {(uintptr_t)address, NULL};
  dl_iterate_phdr(note_if_holder, &search);
  return search.name;
}

static bool is_in_allocator(const void *address) {
  return module_of(address) == module_of((const void *)allocator.malloc);
}

/* A program that only takes an operator's address has a stub for it, which is no definition. */
static bool is_defined_before_us(const char *name) {
  const void *first = dlsym(RTLD_DEFAULT, name);
  Dl_info info;
  const ElfW(Sym) *symbol = NULL;
  return module_of(first) != module_of(names) &&
         dladdr1(first, &info, (void **)&symbol, RTLD_DL_SYMENT) != 0 && symbol != NULL &&
         symbol->st_shndx != SHN_UNDEF;
}

__attribute__((constructor)) static void route_find(void) {
  wrap_search_begin();
  const void *runtime = module_of(dlsym(RTLD_NEXT, "_ZSt15get_new_handlerv"));
  bool is_replaced = !wrap_is_reached();
  for (size_t i = 0; i < OPERATOR_COUNT; i++) {
    void *next = dlsym(RTLD_NEXT, names[i]);
    atomic_store_explicit(&hidden_operators[i], next, memory_order_relaxed);
    is_replaced |= is_defined_before_us(names[i]) ||
                   (next != NULL && module_of(next) != runtime && !is_in_allocator(next));
  }
  wrap_search_end();
  atomic_store_explicit(&route, is_replaced ? ROUTE_PASS_ON : ROUTE_DIRECT, memory_order_release);
}

static inline bool route_is_direct(void) {
  if (__builtin_expect(atomic_load_explicit(&route, memory_order_acquire) == ROUTE_DIRECT, 1))
    return true;
  if (atomic_load_explicit(&route, memory_order_acquire) == ROUTE_UNKNOWN)
    route_find();
  return atomic_load_explicit(&route, memory_order_acquire) == ROUTE_DIRECT;
}

/* NULL if the program began without C++. */
static void *operator_hidden(enum operator_id id) {
  return atomic_load_explicit(&hidden_operators[id], memory_order_relaxed);
}

/* The operator of a runtime that came later, with a plugin. */
static void *operator_of_plugin(enum operator_id id, const void *caller) {
  const char *const files[] = {module_of(caller) ?: "", "libstdc++.so.6", "libc++.so.1"};
  void *found = NULL;
  wrap_search_begin();
  for (size_t i = 0; i < sizeof files / sizeof *files && found == NULL; i++) {
    void *handle = dlopen(files[i], RTLD_LAZY | RTLD_NOLOAD);
    if (handle == NULL)
      continue;
    found = dlsym(handle, names[id]);
    if (module_of(found) == module_of(names))
      found = NULL;
    dlclose(handle);
  }
  wrap_search_end();
  return found;
}

/* Returns NULL if the call has to be passed on. */
static inline void *new_try(enum operator_id id, size_t size, size_t align, const void *caller) {
  if (!route_is_direct()) {
    if (operator_hidden(id) != NULL)
      return NULL;
    return align == 0 ? malloc(size) : aligned_alloc(align, size);
  }
  if (align == 0)
    return wrap_malloc(size, caller);
  return countdown_count(allocator.aligned_alloc(align, size), size, caller);
}

/* Finds the operator to pass the call on to. If there is none, nothing can throw bad_alloc, so a
 * throwing new aborts, as an uncaught exception would. */
static void *new_find(enum operator_id id, bool may_throw, const void *caller) {
  void *next = operator_hidden(id);
  if (next == NULL)
    next = operator_of_plugin(id, caller);
  if (next == NULL && may_throw)
    abort();
  return next;
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are lists in parentheses
#define DEFINE_NEW(name, parameters, arguments, align, may_throw)                                  \
  EXPORT void *name parameters;                                                                    \
  void *name parameters {                                                                          \
    void *block = new_try(OPERATOR##name, size, align, CALLER);                                    \
    if (__builtin_expect(block != NULL, 1))                                                        \
      return block;                                                                                \
    void *(*const next)parameters = new_find(OPERATOR##name, may_throw, CALLER);                   \
    if (next == NULL)                                                                              \
      return NULL;                                                                                 \
    if (!is_in_allocator((const void *)next))                                                      \
      return next arguments;                                                                       \
    return countdown_count(next arguments, size, CALLER);                                          \
  }

#define DEFINE_DELETE(name, parameters, arguments)                                                 \
  EXPORT void name parameters;                                                                     \
  void name parameters {                                                                           \
    if (route_is_direct()) {                                                                       \
      wrap_free(block);                                                                            \
      return;                                                                                      \
    }                                                                                              \
    void(*const next) parameters = operator_hidden(OPERATOR##name);                                \
    if (next == NULL) {                                                                            \
      free(block);                                                                                 \
      return;                                                                                      \
    }                                                                                              \
    struct heap_block sample;                                                                      \
    if (is_in_allocator((const void *)next))                                                       \
      wrap_forget(block, &sample);                                                                 \
    next arguments;                                                                                \
  }
// NOLINTEND(bugprone-macro-parentheses)

OPERATORS(DEFINE_NEW, DEFINE_DELETE)
