/* GNU build ids, which tell one build of a module from another. A signal handler may use these. */
#ifndef CPUPROF_ELF_BUILD_ID_H
#define CPUPROF_ELF_BUILD_ID_H

#include <elf.h>
#include <stddef.h>
#include <stdint.h>

enum { BUILD_ID_MAX = 64 };

/* Finds the GNU build id in a run of notes aligned to 4 or 8; returns its length (0 if none or over
 * BUILD_ID_MAX) and its offset within notes. */
static inline size_t build_id_find(const void *notes, size_t size, size_t alignment,
                                   size_t *offset) {
  const uint8_t *bytes = notes;
  const size_t padding = alignment == 8 ? 7 : 3;
  for (size_t at = 0; at + sizeof(Elf64_Nhdr) <= size;) {
    Elf64_Nhdr note;
    __builtin_memcpy(&note, bytes + at, sizeof note);
    const size_t name = at + sizeof note;
    const size_t content = (name + note.n_namesz + padding) & ~padding;
    if (content > size || note.n_descsz > size - content)
      break;
    if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof ELF_NOTE_GNU &&
        bytes[name] == 'G' && bytes[name + 1] == 'N' && bytes[name + 2] == 'U' &&
        bytes[name + 3] == '\0') {
      *offset = content;
      return note.n_descsz <= BUILD_ID_MAX ? note.n_descsz : 0;
    }
    at = (content + note.n_descsz + padding) & ~padding;
  }
  return 0;
}

/* `hex` has room for 2 * size + 1 bytes. */
static inline void build_id_to_hex(const uint8_t *id, size_t size, char *hex) {
  static const char digits[] = "0123456789abcdef";
  for (size_t i = 0; i < size; i++) {
    *hex++ = digits[id[i] >> 4];
    *hex++ = digits[id[i] & 15];
  }
  *hex = '\0';
}

#endif
