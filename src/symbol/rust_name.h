/* The letters outside ASCII in Rust's names.
 *
 * A v0 name holds them in Punycode, which libiberty decodes only with malloc. So such identifiers
 * are hidden from it, and decoded here. In an older name they are escapes that it leaves alone. */
#ifndef CPUPROF_SYMBOL_RUST_NAME_H
#define CPUPROF_SYMBOL_RUST_NAME_H

#include "base/array.h"
#include "base/buffer.h"

enum {
  RUST_NAME_DEPTH_MAX = 500,  /* of paths and types within each other */
  RUST_NAME_LETTERS_MAX = 256 /* of an identifier in Punycode */
};

/* Where the Punycode of an identifier lies in its name. */
struct punycode {
  uint64_t end; /* first, as the key of searches */
  size_t size;
};

typedef ARRAY(struct punycode) punycode_list;

/* Replaces each Punycode identifier of a v0 name with a plain one that ends at the same offset, and
 * lists them in order. It stops at whatever it cannot parse. */
void rust_name_hide_punycode(char *name, punycode_list *hidden);

/* Appends the identifier as UTF-8, or as it is if it is damaged or too long. */
void rust_name_decode_punycode(const char *text, size_t size, struct buffer *out);

/* Appends a part of an older name, with its escapes such as `$uf6$` undone. */
void rust_name_unescape(const char *text, size_t size, struct buffer *out);

#endif
