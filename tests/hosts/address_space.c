// Starts 1,000 threads with 64 KiB stacks, under a limit on address space that leaves 16 MB and
// 64 KiB a thread to spare. A profiler's own mappings must not make pthread_create fail.
// expect: exit=0 hot=hot_address_space:300
#include "host.h"

#include <link.h>
#include <sys/auxv.h>
#include <sys/resource.h>

enum { THREADS = 1000, STACK_BYTES = 64 << 10, OWN_BYTES = 4 << 20 };

static pthread_barrier_t go;

static void *idle(void *unused) {
  pthread_barrier_wait(&go);
  return unused;
}

// The libraries of an old glibc each reserve 2 MiB between their segments. That space is the
// host's.
static int add_gaps(struct dl_phdr_info *module, size_t size, void *bytes) {
  (void)size;
  if (module->dlpi_addr == getauxval(AT_BASE) || strstr(module->dlpi_name, "libcpuprof") != NULL)
    return 0;
  size_t end = 0;
  for (int i = 0; i < module->dlpi_phnum; i++) {
    const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
    if (segment->p_type != PT_LOAD)
      continue;
    if (end != 0)
      *(rlim_t *)bytes += segment->p_vaddr - end;
    end = segment->p_vaddr + segment->p_memsz;
  }
  return 0;
}

HOT void hot_address_space(void) { burn_ms(300); }

int main(void) {
  static pthread_t threads[THREADS];
  rlim_t most =
      OWN_BYTES + (16 << 20) + THREADS * (STACK_BYTES + (rlim_t)getpagesize() + (64 << 10));
  dl_iterate_phdr(add_gaps, &most);
  CHECK_SYS(setrlimit(RLIMIT_AS, &(struct rlimit){most, most}) == 0);
  if (sysconf(_SC_THREAD_STACK_MIN) > STACK_BYTES)
    skip_host("stacks cannot be so small here");
  pthread_barrier_init(&go, NULL, THREADS + 1);
  for (int i = 0; i < THREADS; i++)
    threads[i] = start_thread(idle, NULL, STACK_BYTES);
  hot_address_space();
  pthread_barrier_wait(&go);
  for (int i = 0; i < THREADS; i++)
    join_thread(threads[i]);
  say("done");
  return 0;
}
