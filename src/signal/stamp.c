#include "signal/stamp.h"

#include "signal/machine.h"
#include "signal/module.h"

#include <elf.h>
#include <time.h>

#if defined(__x86_64__)
#define VDSO_NAME "__vdso_clock_gettime"
#else
#define VDSO_NAME "__kernel_clock_gettime"
#endif

enum { EPOCH_TRIES = 4, EPOCH_CLOSE_NS = 20000 };

typedef int clock_reader(clockid_t clock, struct timespec *now);

/* Found on first use, since most short processes never need it. Relaxed: all find the same. */
static _Atomic(clock_reader *) reader;

static int ask_kernel(clockid_t clock, struct timespec *now) {
  return (int)machine_syscall(SYS_clock_gettime, clock, (long)now, 0, 0);
}

static bool is_wanted(const char *name) {
  size_t i = 0;
  while (name[i] == VDSO_NAME[i] && name[i] != '\0')
    i++;
  return name[i] == VDSO_NAME[i];
}

/* The vDSO is a whole file in memory, with its section headers. */
__attribute__((noinline)) static clock_reader *find_reader(void) {
  const uintptr_t base = loader.vdso;
  if (base == 0)
    return ask_kernel;
  const Elf64_Ehdr *header = (const Elf64_Ehdr *)base;
  const Elf64_Shdr *sections = (const Elf64_Shdr *)(base + header->e_shoff);
  for (const Elf64_Shdr *table = sections; table < sections + header->e_shnum; table++) {
    const Elf64_Sym *symbols = (const Elf64_Sym *)(base + table->sh_offset);
    for (size_t i = 0; table->sh_type == SHT_DYNSYM && i < table->sh_size / sizeof *symbols; i++)
      if (is_wanted((const char *)base + sections[table->sh_link].sh_offset + symbols[i].st_name))
        return (clock_reader *)(base + symbols[i].st_value - table->sh_addr + table->sh_offset);
  }
  return ask_kernel;
}

static int64_t read_ns(clockid_t clock) {
  clock_reader *read = atomic_load_explicit(&reader, memory_order_relaxed);
  if (UNLIKELY(read == NULL))
    atomic_store_explicit(&reader, read = find_reader(), memory_order_relaxed);
  struct timespec now = {0, 0};
  read(clock, &now);
  return now.tv_sec * 1000000000 + now.tv_nsec;
}

int64_t stamp_now_ns(void) { return read_ns(CLOCK_MONOTONIC); }

/* It tries again if the thread was interrupted between the two clocks. */
int64_t stamp_epoch_ns(void) {
  for (int tries = 1;; tries++) {
    const int64_t before_ns = stamp_now_ns();
    const int64_t real_ns = read_ns(CLOCK_REALTIME);
    if (stamp_now_ns() - before_ns < EPOCH_CLOSE_NS || tries == EPOCH_TRIES)
      return real_ns - before_ns;
  }
}
