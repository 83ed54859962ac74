#include "symbol/demangle.h"

#include "base/memory.h"
#include "base/starts_with.h"
#include "symbol/rust_name.h"

#include <errno.h>
#include <setjmp.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <ucontext.h>

#define HAVE_DECL_BASENAME 1 /* or libiberty declares its own */
#if __has_include(<libiberty/demangle.h>)
#include <libiberty/demangle.h>
#else
#include <demangle.h>
#endif

static const char PLT_SUFFIX[] = "@plt";

/* glibc calls its own functions by names with this prefix, and DWARF records those. */
static const char GLIBC_PREFIX[] = "__GI_";

enum {
  /* Up to these lengths a name is demangled on the caller's stack. */
  SHORT_CXX_BYTES = 1024,
  SHORT_RUST_BYTES = 4096,
  /* For a longer one, libiberty's tables and recursion need at most this much. */
  STACK_LEAST_BYTES = 1 << 20,
  STACK_BYTES_PER_BYTE = 512,
  STACK_MOST_BYTES = 64 << 20,
  /* A short name can expand without bound, so the demangler is stopped here. */
  EXPANDED_MAX_BYTES = 256 << 10,
  TAIL_BYTES = 1024, /* that a shortened name keeps of its end */
};

typedef int demangler(const char *raw, int options, demangle_callbackref callback, void *context);

struct job {
  const char *raw;
  size_t length;
  int options; /* for C++ */
  char *name;  /* a terminated copy of those bytes of `raw`, to work on */
  struct buffer *shown;
  punycode_list hidden;
  bool is_old_rust, is_done;
  jmp_buf full;
};

/* Rust's demangler passes on each identifier in one piece, which lies within the name. */
static const struct punycode *punycode_of_piece(const struct job *job, const char *piece,
                                                size_t size) {
  const uint64_t end = (uintptr_t)piece + size - (uintptr_t)job->name;
  const struct punycode *items = job->hidden.items;
  const size_t at = array_count_below(items, job->hidden.count, sizeof *items, end);
  return at < job->hidden.count && items[at].end == end ? &items[at] : NULL;
}

/* Takes a piece of the demangler's output. Past the limit this leaves by a long jump, the only way
 * to stop a demangler. The demangler holds nothing that would leak. */
static void output_take(const char *piece, size_t size, void *context) {
  struct job *job = context;
  const struct punycode *hidden = punycode_of_piece(job, piece, size);
  if (hidden != NULL)
    rust_name_decode_punycode(job->raw + hidden->end - hidden->size, hidden->size, job->shown);
  else if (job->is_old_rust && memchr(piece, '$', size) != NULL)
    rust_name_unescape(piece, size, job->shown);
  else
    buffer_append(job->shown, piece, size);
  if (job->shown->size > EXPANDED_MAX_BYTES || job->shown->failed)
    longjmp(job->full, 1);
}

static bool demangler_run(demangler *run, const char *name, int options, struct job *job) {
  job->shown->size = 0;
  if (setjmp(job->full) != 0)
    return true;
  return run(name, options, output_take, job) != 0 && job->shown->size != 0;
}

static bool is_digit(char c) { return c >= '0' && c <= '9'; }

/* Whether libiberty would find no Punycode, for which it calls malloc. Some may be left in a
 * damaged name. Such an identifier has `u` before its length. The test replaces each `u` before a
 * digit with `z`: the name then still parses, unless one of them began such an identifier. */
static bool rust_name_is_plain(struct job *job) {
  char *trial = job->name + job->length + 1;
  memcpy(trial, job->name, job->length + 1);
  for (size_t i = 0; i < job->length; i++)
    if (trial[i] == 'u' && is_digit(trial[i + 1]))
      trial[i] = 'z';
  return memcmp(trial, job->name, job->length) == 0 ||
         demangler_run(rust_demangle_callback, trial, DMGL_NO_OPTS, job);
}

/* Rust's older names are valid C++ too, so Rust comes first. They end in a hash. */
static bool rust_expand(struct job *job) {
  const bool is_v0 = job->name[1] == 'R';
  if (is_v0)
    rust_name_hide_punycode(job->name, &job->hidden);
  if (is_v0 ? !rust_name_is_plain(job) : strstr(job->name, "17h") == NULL)
    return false;
  job->is_old_rust = !is_v0;
  const bool is_rust = demangler_run(rust_demangle_callback, job->name, DMGL_NO_OPTS, job);
  job->is_old_rust = false;
  return is_rust;
}

static void job_run(struct job *job) {
  if (rust_expand(job))
    job->is_done = job->options == DMGL_NO_OPTS;
  else
    job->is_done = demangler_run(cplus_demangle_v3_callback, job->name,
                                 job->options | DMGL_NO_RECURSE_LIMIT, job);
}

/* Besides what grows with the length, libiberty's printer reserves 16 bytes for each pair of a
 * template and a reference to a template's parameter. It may count each of those twice. */
static uint64_t stack_bytes_for(const struct job *job) {
  uint64_t templates = 0, references = 0;
  for (const char *at = job->name; job->name[1] == 'Z' && *at != '\0'; at++) {
    templates += *at == 'I';
    references += (*at == 'R' || *at == 'O') && (at[1] == 'T' || at[1] == 'S');
  }
  return STACK_LEAST_BYTES + job->length * STACK_BYTES_PER_BYTE + 64 * templates * references;
}

/* Only the pages that are touched cost memory. glibc's makecontext passes on whole pointers. */
static void job_run_on_own_stack(struct job *job) {
  const uint64_t size = stack_bytes_for(job);
  void *stack = size <= STACK_MOST_BYTES ? memory_alloc(size) : NULL;
  ucontext_t outer, inner;
  if (stack != NULL && getcontext(&inner) == 0) {
    inner.uc_stack = (stack_t){.ss_sp = stack, .ss_size = size};
    inner.uc_link = &outer;
    makecontext(&inner, (void (*)(void))job_run, 1, job);
    swapcontext(&outer, &inner);
  }
  memory_free(stack);
}

static size_t letter_start(const struct buffer *text, size_t at) {
  while (at > 0 && (text->data[at] & 0xc0) == 0x80)
    at--;
  return at;
}

/* The end of a name tells the function. The hash keeps names apart that differ only between. */
static void name_shorten(struct buffer *shown) {
  if (shown->failed || shown->size <= DEMANGLE_SHOWN_MAX_BYTES)
    return;
  if (shown->size > EXPANDED_MAX_BYTES) {
    shown->size = letter_start(shown, DEMANGLE_SHOWN_MAX_BYTES);
    buffer_puts(shown, "...");
    return;
  }
  char mark[sizeof "...12345678..."], tail[TAIL_BYTES];
  (void)snprintf(mark, sizeof mark, "...%08x...",
                 (unsigned)hash_bytes(shown->data, shown->size, 0));
  const size_t from = letter_start(shown, shown->size - TAIL_BYTES + 3);
  const size_t tail_size = MIN(shown->size - from, sizeof tail);
  memcpy(tail, shown->data + shown->size - tail_size, tail_size);
  shown->size = letter_start(shown, DEMANGLE_SHOWN_MAX_BYTES - TAIL_BYTES - sizeof mark);
  buffer_puts(shown, mark);
  buffer_append(shown, tail, tail_size);
}

/* Parsing ends before the parameters, so most long C++ names can be read from their beginning. */
static bool cxx_expand_beginning(struct job *job) {
  char name[SHORT_CXX_BYTES + 1];
  const size_t kept = MIN(job->length, SHORT_CXX_BYTES);
  memcpy(name, job->raw, kept);
  name[kept] = '\0';
  return demangler_run(cplus_demangle_v3_callback, name, DMGL_NO_OPTS, job);
}

static void job_run_on_copy(struct job *job) {
  job->name = memory_alloc(2 * (job->length + 1)); /* the second half is for a trial */
  if (job->name == NULL)
    return;
  memcpy(job->name, job->raw, job->length);
  if (job->options == DMGL_NO_OPTS &&
      job->length <= (job->raw[1] == 'R' ? SHORT_RUST_BYTES : SHORT_CXX_BYTES))
    job_run(job);
  else
    job_run_on_own_stack(job);
  memory_free(job->hidden.items);
  memory_free(job->name);
}

static bool mangled_name_expand(const char *raw, size_t length, int options, struct buffer *shown) {
  if (length < 2 || raw[0] != '_' || (raw[1] != 'Z' && raw[1] != 'R'))
    return false;
  struct job job = {.raw = raw, .length = length, .options = options, .shown = shown};
  const bool may_be_rust = raw[1] == 'R' || memmem(raw, length, "17h", 3) != NULL;
  if (options == DMGL_NO_OPTS && !may_be_rust)
    job.is_done = cxx_expand_beginning(&job);
  if (!job.is_done && length <= DEMANGLE_RAW_MAX_BYTES)
    job_run_on_copy(&job);
  if (job.is_done)
    name_shorten(shown);
  return job.is_done;
}

/* Whether `text` is a suffix that a compiler gives to a clone of a function. Most count only with a
 * number after them, because Go's names have dots too. */
static bool is_clone_suffix(const char *text) {
  static const char *const numbered[] = {".constprop.",   ".isra.",     ".part.",
                                         ".cold.",        ".lto_priv.", ".llvm.",
                                         ".specialized.", ".__uniq.",   ".localalias."};
  for (size_t i = 0; i < COUNT_OF(numbered); i++) {
    const size_t length = strlen(numbered[i]);
    if (strncmp(text, numbered[i], length) == 0 && is_digit(text[length]))
      return true;
  }
  return strcmp(text, ".cold") == 0 || strcmp(text, ".localalias") == 0;
}

/* Returns 1 if the name was demangled, 0 if not, or -ENOMEM. */
static int name_show(const char *raw, int options, struct buffer *shown) {
  if (starts_with(raw, GLIBC_PREFIX) && raw[strlen(GLIBC_PREFIX)] != '\0')
    raw += strlen(GLIBC_PREFIX);
  const char *at = strrchr(raw, '@');
  const bool is_plt = at != NULL && strcmp(at, PLT_SUFFIX) == 0;
  size_t length = is_plt ? (size_t)(at - raw) : strlen(raw);
  for (size_t i = 1; i < length; i++)
    if (raw[i] == '.' && is_clone_suffix(raw + i))
      length = i;
  const bool is_demangled = mangled_name_expand(raw, length, options, shown);
  if (!is_demangled) {
    shown->size = 0;
    buffer_append(shown, raw, length);
  }
  if (is_plt)
    buffer_puts(shown, PLT_SUFFIX);
  return buffer_terminate(shown) != NULL ? is_demangled : -ENOMEM;
}

int demangle_name(const char *raw, struct buffer *shown) {
  return name_show(raw, DMGL_NO_OPTS, shown) < 0 ? -ENOMEM : 0;
}

int demangle_signature(const char *raw, struct buffer *shown) {
  return name_show(raw, DMGL_PARAMS | DMGL_RET_DROP, shown);
}

int demangle_add_function(struct profile *profile, const char *raw, const char *file,
                          uint32_t start_line, struct buffer *scratch) {
  scratch->failed = false;
  int name = demangle_name(raw, scratch);
  if (name == 0)
    name = profile_add_string(profile, (const char *)scratch->data);
  const int system_name = name < 0 ? name : profile_add_string(profile, raw);
  const int path = system_name < 0 ? system_name : profile_add_string(profile, file);
  if (path < 0)
    return path;
  return profile_add_function(profile, &(struct function){.name = (string_id)name,
                                                          .system_name = (string_id)system_name,
                                                          .file = (string_id)path,
                                                          .start_line = start_line});
}
