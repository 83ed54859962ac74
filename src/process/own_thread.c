#include "process/own_thread.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/sanitizer.h"
#include "compat/libc.h"
#include "process/self.h"
#include "signal/weight.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <linux/capability.h>
#include <string.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <unistd.h>

enum { MAX_OWN_THREADS = 8 };

/* Twice what demangling can take. glibc takes thread-local data out of it, so that is added. */
static size_t stack_bytes = 1 << 20;

__thread struct self self __attribute__((tls_model("initial-exec")));

/* Counters and ids that order nothing, so all accesses are relaxed. */
static _Atomic(struct own_thread *) running[MAX_OWN_THREADS];
static _Atomic int64_t ended_cpu_ns;

/* glibc calls exit when this reaches 0. */
static _Atomic unsigned *glibc_thread_count;

/* The outermost definition, so that a sanitizer in the host learns of our threads. */
static __typeof__(&pthread_create) create_thread;

static int add_local_data(struct dl_phdr_info *module, size_t size, void *unused) {
  (void)size, (void)unused;
  for (const ElfW(Phdr) *at = module->dlpi_phdr; at < module->dlpi_phdr + module->dlpi_phnum; at++)
    stack_bytes += at->p_type == PT_TLS ? at->p_memsz + at->p_align : 0;
  return 0;
}

void own_threads_init(void) {
  dl_iterate_phdr(add_local_data, NULL);
  glibc_thread_count = compat_find_thread_count();
  create_thread = (__typeof__(&pthread_create))dlsym(RTLD_DEFAULT, "pthread_create");
}

bool own_threads_are_uncounted(void) { return glibc_thread_count != NULL; }

/* A sanitizer needs stderr for its reports. Otherwise the standard numbers are filled with
 * descriptors that refuse writes, so that no stray message can land in one of our files. */
static bool leave_host_descriptors(void) {
  if (!compat_leave_descriptors(SANITIZED ? 3 : 0))
    return false;
  for (int fd = 0; fd <= STDERR_FILENO && !SANITIZED; fd++)
    machine_syscall(SYS_openat, AT_FDCWD, (long)"/", O_PATH | O_CLOEXEC, 0);
  /* A host's ThreadSanitizer knows of one table, and takes equal numbers for one descriptor. */
  const long first_free = sanitizer_watches_threads() ? MIN(sysconf(_SC_OPEN_MAX) / 2, 512) : 0;
  for (long fd = STDERR_FILENO + 1; fd < first_free; fd++)
    machine_syscall(SYS_dup, STDIN_FILENO, 0, 0, 0);
  return true;
}

/* glibc allocates a thread's table of thread-local data, and keeps only a pointer into it. */
static const void *own_glibc_block(void) {
  const char *const *head = (const char *const *)machine_thread_pointer();
  return head[!MACHINE_HAS_LR] - 2 * sizeof(void *);
}

static void *thread_main(void *argument) {
  struct own_thread *thread = argument;
  self.is_ours = true;
  thread->glibc_block = own_glibc_block();
  memory_skip_masking(true);
  atomic_store_explicit(&thread->tid, machine_tid(), memory_order_relaxed);
  prctl(PR_SET_NAME, thread->name);
  /* A counted thread may end up running the host's exit handlers, which need its descriptors. */
  self.has_own_descriptors = own_threads_are_uncounted() && leave_host_descriptors();
  sanitizer_look_away();
  thread->run();
  sanitizer_look_again();
  if (own_threads_are_uncounted())
    atomic_fetch_add_explicit(glibc_thread_count, 1, memory_order_relaxed);
  atomic_fetch_add_explicit(&ended_cpu_ns, clock_read_ns(CLOCK_THREAD_CPUTIME_ID),
                            memory_order_relaxed);
  return NULL;
}

static void replace_entry(struct own_thread *from, struct own_thread *to) {
  for (int i = 0; i < MAX_OWN_THREADS; i++) {
    struct own_thread *expected = from;
    if (atomic_compare_exchange_strong_explicit(&running[i], &expected, to, memory_order_relaxed,
                                                memory_order_relaxed))
      return;
  }
}

int own_thread_start(struct own_thread *thread) {
  pthread_attr_t attributes;
  size_t usual_bytes = 0;
  pthread_attr_init(&attributes);
  pthread_attr_getstacksize(&attributes, &usual_bytes);
  /* A counted thread may end up running the host's exit handlers. */
  pthread_attr_setstacksize(
      &attributes, own_threads_are_uncounted() ? stack_bytes : MAX(usual_bytes, stack_bytes));

  const uint64_t mask = signals_block_all();
  const bool was_ours = self.is_ours;
  self.is_ours = true;
  atomic_store_explicit(&thread->tid, 0, memory_order_relaxed);
  replace_entry(NULL, thread);
  const int error = create_thread(&thread->handle, &attributes, thread_main, thread);
  if (error != 0)
    replace_entry(thread, NULL);
  else if (own_threads_are_uncounted())
    atomic_fetch_sub_explicit(glibc_thread_count, 1, memory_order_relaxed);
  self.is_ours = was_ours;
  signals_restore(mask);
  pthread_attr_destroy(&attributes);
  return -error;
}

void own_thread_join(struct own_thread *thread) {
  pthread_join(thread->handle, NULL);
  const int tid = atomic_load_explicit(&thread->tid, memory_order_relaxed);
  /* The kernel wakes a joiner early in the thread's exit. A tracer can delay the rest for long. */
  const struct timespec pause = clock_timespec(20 * NS_PER_US);
  for (int i = 0; i < 10000 && machine_syscall(SYS_tgkill, machine_pid(), tid, 0, 0) == 0; i++)
    machine_syscall(SYS_nanosleep, (long)&pause, 0, 0, 0);
  replace_entry(thread, NULL);
}

static int tid_of_entry(int index) {
  const struct own_thread *thread = atomic_load_explicit(&running[index], memory_order_relaxed);
  return thread != NULL ? atomic_load_explicit(&thread->tid, memory_order_relaxed) : 0;
}

bool own_threads_include(int tid) {
  for (int i = 0; i < MAX_OWN_THREADS; i++)
    if (tid_of_entry(i) == tid)
      return true;
  return false;
}

int own_threads_count(void) {
  int count = 0;
  for (int i = 0; i < MAX_OWN_THREADS; i++)
    count += tid_of_entry(i) != 0;
  return count;
}

static bool read_capabilities(int tid, struct __user_cap_data_struct sets[2]) {
  struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, tid};
  return machine_syscall(SYS_capget, (long)&header, (long)sets, 0, 0) == 0;
}

bool own_threads_differ_in_capabilities(void) {
  struct __user_cap_data_struct callers[2] = {{0}};
  struct __user_cap_data_struct ours[2] = {{0}};
  for (int i = 0; i < MAX_OWN_THREADS; i++)
    if (tid_of_entry(i) != 0 && read_capabilities(0, callers) &&
        read_capabilities(tid_of_entry(i), ours) && memcmp(callers, ours, sizeof ours) != 0)
      return true;
  return false;
}

int64_t own_threads_cpu_ns(void) {
  int64_t total_ns = atomic_load_explicit(&ended_cpu_ns, memory_order_relaxed);
  for (int i = 0; i < MAX_OWN_THREADS; i++) {
    const int tid = tid_of_entry(i);
    const int64_t cpu_ns = tid != 0 ? weight_clock_of_ns(tid) : 0;
    total_ns += cpu_ns > 0 ? cpu_ns : 0;
  }
  return total_ns;
}

void own_threads_reset(void) {
  for (int i = 0; i < MAX_OWN_THREADS; i++)
    atomic_store_explicit(&running[i], NULL, memory_order_relaxed);
  atomic_store_explicit(&ended_cpu_ns, 0, memory_order_relaxed);
}
