/* CHAIN_64(name, callee, framed) defines name(), which reaches callee() through 64 functions. */
#ifndef CPUPROF_BENCH_CHAIN_H
#define CPUPROF_BENCH_CHAIN_H

#include <stddef.h>

#define FRAME __attribute__((noinline))
#define ESCAPE(value) __asm__ volatile("" : : "r"(value) : "memory")

/* The functions of a chain differ in the size of their frames. Asking for the address of a frame
 * gives it a frame pointer. */
#define LINK(name, callee, words, framed)                                                          \
  FRAME static void name(void) {                                                                   \
    void *locals[words];                                                                           \
    ESCAPE((framed) ? __builtin_frame_address(0) : NULL);                                          \
    callee();                                                                                      \
    ESCAPE(locals);                                                                                \
  }
#define CHAIN_4(name, callee, framed)                                                              \
  LINK(name##a, callee, 1, framed)                                                                 \
  LINK(name##b, name##a, 12, framed)                                                               \
  LINK(name##c, name##b, 4, framed)                                                                \
  LINK(name, name##c, 7, framed)
#define CHAIN_16(name, callee, framed)                                                             \
  CHAIN_4(name##e, callee, framed)                                                                 \
  CHAIN_4(name##f, name##e, framed)                                                                \
  CHAIN_4(name##g, name##f, framed)                                                                \
  CHAIN_4(name, name##g, framed)
#define CHAIN_64(name, callee, framed)                                                             \
  CHAIN_16(name##h, callee, framed)                                                                \
  CHAIN_16(name##i, name##h, framed)                                                               \
  CHAIN_16(name##j, name##i, framed)                                                               \
  CHAIN_16(name, name##j, framed)

#endif
