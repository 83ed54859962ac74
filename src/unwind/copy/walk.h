#ifndef CPUPROF_UNWIND_COPY_WALK_H
#define CPUPROF_UNWIND_COPY_WALK_H
/* Walks a copy of another process's stack. It takes the steps of signal/, by rules from files. */

#include "signal/walk.h"
#include "unwind/copy/file_rules.h"

struct stack_copy {
  struct all_registers registers; /* at least pc and sp */
  const uint8_t *bytes;           /* from sp on, aligned as sp is */
  size_t size;
  bool has_returned; /* pc is a return address */
  bool reaches_end;  /* of the stack's memory */
  /* What the kernel found by following fp, without pc: the return address of each frame record. */
  const uint64_t *chain;
  size_t chain_depth;
};

/* What is mapped at an address of code. */
struct code_place {
  struct file_rules *rules; /* NULL if it has no file, or one that we cannot read */
  uint64_t link_address;
  uint16_t module_id; /* or 0 */
};

struct code_finder {
  bool (*find)(void *context, uintptr_t address, struct code_place *place); /* false unless code */
  /* As in struct span, for code that has no file; or NULL. */
  size_t (*fetch)(void *context, uint8_t *buffer, uintptr_t address);
  void *context;
};

enum copy_end {
  COPY_WHOLE,
  COPY_TOO_SHORT,    /* the stack goes on beyond the copy */
  COPY_NEEDS_FP,     /* the registers lack one that a step needs */
  COPY_UNKNOWN_CODE, /* a frame's address is in no mapping that the finder knows */
  COPY_STUCK,        /* no rule leads on, or the stack is too deep */
};

/* The result of a walk, and its working space. */
struct copy_walk {
  uint64_t frames[WALK_MAX_DEPTH]; /* as in signal/module.h, leaf first */
  uintptr_t sps[WALK_MAX_DEPTH];   /* of those frames; 0 for one that lies outside the copy */
  size_t depth;
  enum copy_end end;
  struct rule_space space;
};

void copy_walk(struct copy_walk *walk, const struct stack_copy *copy, struct code_finder code);

#endif
