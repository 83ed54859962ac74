#include "symbol/demangle.h"

#include <errno.h>
#include <setjmp.h>
#include <string.h>
#include <sys/param.h>

#define HAVE_DECL_BASENAME 1 /* or libiberty declares its own */
#if __has_include(<libiberty/demangle.h>)
#include <libiberty/demangle.h>
#else
#include <demangle.h>
#endif

static const char PLT_SUFFIX[] = "@plt";

typedef int demangler(const char *raw, int options, demangle_callbackref callback, void *context);

struct output {
  struct buffer *text;
  jmp_buf full;
};

/* Takes a piece of the demangler's output. A short name can expand without bound, so past the limit
 * this leaves by a long jump, the only way to stop a demangler. The demangler holds nothing that
 * would leak. */
static void output_take(const char *piece, size_t size, void *context) {
  struct output *output = context;
  const size_t room = DEMANGLE_SHOWN_MAX_BYTES - output->text->size;
  buffer_append(output->text, piece, MIN(size, room));
  if (size > room || output->text->failed) {
    buffer_puts(output->text, "...");
    longjmp(output->full, 1);
  }
}

static bool demangler_run(demangler *run, const char *raw, struct buffer *shown) {
  struct output output = {.text = shown};
  shown->size = 0;
  if (setjmp(output.full) != 0)
    return true;
  return run(raw, DMGL_NO_OPTS, output_take, &output) != 0 && shown->size != 0;
}

static bool is_digit(char c) { return c >= '0' && c <= '9'; }

/* Whether a Rust name has no identifier in Punycode, for which libiberty would call malloc. Such an
 * identifier has `u` before its length. The test replaces each `u` before a digit with `z`: the
 * name then still parses, unless one of them began such an identifier. */
static bool rust_name_is_plain(const char *raw, size_t length, struct buffer *scratch) {
  char trial[DEMANGLE_RUST_MAX_BYTES + 1];
  memcpy(trial, raw, length + 1);
  for (size_t i = 0; i < length; i++)
    if (raw[i] == 'u' && is_digit(raw[i + 1]))
      trial[i] = 'z';
  return memcmp(trial, raw, length) == 0 || demangler_run(rust_demangle_callback, trial, scratch);
}

static bool mangled_name_expand(const char *raw, size_t length, struct buffer *shown) {
  if (length < 2 || raw[0] != '_' || (raw[1] != 'Z' && raw[1] != 'R'))
    return false;
  char name[DEMANGLE_RUST_MAX_BYTES + 1];
  const size_t kept = MIN(length, sizeof name - 1);
  memcpy(name, raw, kept);
  name[kept] = '\0';
  /* Rust's older names are valid C++ too, so Rust comes first. They end in a hash. */
  if (kept == length &&
      (raw[1] == 'Z' ? strstr(name, "17h") != NULL : rust_name_is_plain(name, kept, shown)) &&
      demangler_run(rust_demangle_callback, name, shown))
    return true;
  /* Parsing ends before the parameters, so a cut within them does no harm. */
  name[DEMANGLE_CXX_MAX_BYTES] = '\0';
  return demangler_run(cplus_demangle_v3_callback, name, shown);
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

int demangle_name(const char *raw, struct buffer *shown) {
  const char *at = strrchr(raw, '@');
  const bool is_plt = at != NULL && strcmp(at, PLT_SUFFIX) == 0;
  size_t length = is_plt ? (size_t)(at - raw) : strlen(raw);
  for (size_t i = 1; i < length; i++)
    if (raw[i] == '.' && is_clone_suffix(raw + i))
      length = i;
  if (!mangled_name_expand(raw, length, shown)) {
    shown->size = 0;
    buffer_append(shown, raw, length);
  }
  if (is_plt)
    buffer_puts(shown, PLT_SUFFIX);
  return buffer_terminate(shown) != NULL ? 0 : -ENOMEM;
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
