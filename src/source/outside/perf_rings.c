#include "source/outside/perf_rings.h"

#include "base/clock.h"
#include "base/memory.h"

#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MOST_RING_BYTES = 4 << 20, ALL_RINGS_BYTES = 64 << 20, LEAST_RING_BYTES = 128 << 10 };
enum { COPY_BYTES = 32 << 10, LEAST_SAMPLES_IN_RING = 16, MOST_SPARE_DESCRIPTORS = 2048 };

static int open_event(struct perf_event_attr *attributes, int tid, int cpu) {
  attributes->size = sizeof *attributes;
  attributes->type = PERF_TYPE_SOFTWARE;
  attributes->config = PERF_COUNT_SW_TASK_CLOCK;
  attributes->exclude_hv = attributes->use_clockid = 1;
  attributes->clockid = CLOCK_MONOTONIC;
  const long fd = syscall(SYS_perf_event_open, attributes, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
  return fd < 0 ? -errno : (int)fd;
}

static size_t mapped_bytes(const struct perf_rings *perf) {
  return perf->ring_bytes + (size_t)getpagesize();
}

static void close_rings(struct perf_rings *perf) {
  for (; perf->rings.count > 0; perf->rings.count--) {
    munmap(perf->rings.items[perf->rings.count - 1].page, mapped_bytes(perf));
    close(perf->rings.items[perf->rings.count - 1].fd);
  }
}

/* A ring belongs to an event of our own thread, which never counts, and so outlasts any target. */
static int open_ring(struct perf_rings *perf, int cpu) {
  struct perf_event_attr attributes = {.disabled = 1,
                                       .exclude_kernel = 1,
                                       .watermark = 1,
                                       .wakeup_watermark = (uint32_t)perf->ring_bytes / 4};
  const int fd = ARRAY_RESERVE(&perf->rings, 1) ? open_event(&attributes, 0, cpu) : -ENOMEM;
  if (fd < 0)
    return fd == -ENODEV ? 0 : fd; /* that processor is offline */
  void *page = mmap(NULL, mapped_bytes(perf), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
  const int result = page == MAP_FAILED ? -errno : 0;
  if (result < 0)
    close(fd);
  else
    perf->rings.items[perf->rings.count++] = (struct perf_ring){.cpu = cpu, .fd = fd, .page = page};
  return result;
}

/* Rings count as locked memory, so they are halved until they are allowed. */
int perf_rings_open(struct perf_rings *perf, const struct perf_options *options) {
  const int cpu_count = (int)sysconf(_SC_NPROCESSORS_CONF);
  int result = -EPERM;
  perf->options = *options;
  perf->drained_ns = clock_read_ns(CLOCK_MONOTONIC);
  for (size_t bytes = MOST_RING_BYTES;
       bytes >= LEAST_RING_BYTES && (result == -EPERM || result == -ENOMEM); bytes /= 2) {
    if (bytes * (size_t)cpu_count > ALL_RINGS_BYTES && bytes > LEAST_RING_BYTES)
      continue;
    perf->ring_bytes = bytes;
    result = 0;
    for (int cpu = 0; cpu < cpu_count && result == 0; cpu++)
      result = open_ring(perf, cpu);
    if (result < 0)
      close_rings(perf);
  }
  if (options->copy_bytes == 0)
    perf->options.copy_bytes = MIN((size_t)COPY_BYTES, perf->ring_bytes / LEAST_SAMPLES_IN_RING);
  return result;
}

static void close_event(struct perf_rings *perf, size_t index) {
  uint64_t counted_ns;
  if (read(perf->events.items[index].fd, &counted_ns, sizeof counted_ns) == sizeof counted_ns)
    perf->closed_ns += (int64_t)counted_ns;
  close(perf->events.items[index].fd);
  perf->events.items[index] = perf->events.items[--perf->events.count];
}

int perf_rings_add_thread(struct perf_rings *perf, int tid) {
  const struct perf_options *options = &perf->options;
  struct perf_event_attr attributes = {.sample_period = (uint64_t)options->period_ns,
                                       .sample_type = PERF_SAMPLE_FIELDS,
                                       .sample_regs_user = PERF_REGISTERS_MASK,
                                       .sample_stack_user = (uint32_t)options->copy_bytes & ~7U,
                                       .exclude_kernel = !options->samples_kernel,
                                       .exclude_callchain_kernel = !options->has_kernel_stacks,
                                       .inherit = 1,
                                       .mmap = 1,
                                       .mmap2 = 1,
                                       .comm = 1,
                                       .comm_exec = 1,
                                       .task = 1,
                                       .sample_id_all = 1};
  const size_t count_before = perf->events.count;
  int result = ARRAY_RESERVE(&perf->events, perf->rings.count) ? 0 : -ENOMEM;
  for (size_t i = 0; i < perf->rings.count && result >= 0; i++) {
    result = open_event(&attributes, tid, perf->rings.items[i].cpu);
    if (result >= 0)
      perf->events.items[perf->events.count++] = (struct pollfd){.fd = result};
    if (result >= 0 && ioctl(result, PERF_EVENT_IOC_SET_OUTPUT, perf->rings.items[i].fd) != 0)
      result = -errno;
  }
  while (result < 0 && perf->events.count > count_before)
    close_event(perf, perf->events.count - 1);
  return MIN(result, 0);
}

size_t perf_rings_room(const struct perf_rings *perf) {
  struct rlimit limit = {0, 0};
  getrlimit(RLIMIT_NOFILE, &limit);
  const size_t taken = perf->events.count + perf->rings.count +
                       MIN(limit.rlim_cur / 3, (rlim_t)MOST_SPARE_DESCRIPTORS);
  return limit.rlim_cur > taken ? (limit.rlim_cur - taken) / perf->rings.count : 0;
}

/* Records are aligned, so a word is never split by the ring's end. */
static const uint8_t *bytes_at(const struct perf_rings *perf, const struct perf_ring *ring,
                               uint64_t position) {
  return (const uint8_t *)ring->page + ring->page->data_offset + position % perf->ring_bytes;
}

static const struct perf_event_header *oldest_record(const struct perf_rings *perf,
                                                     const struct perf_ring *ring) {
  return (const void *)bytes_at(perf, ring, ring->page->data_tail);
}

static void find_next_time(const struct perf_rings *perf, struct perf_ring *ring) {
  ring->next_ns = INT64_MAX;
  if (ring->page->data_tail == ring->head)
    return;
  const struct perf_event_header *record = oldest_record(perf, ring);
  const size_t identity = record->type == PERF_RECORD_SAMPLE
                              ? sizeof *record
                              : record->size - sizeof(struct perf_identity);
  memcpy(&ring->next_ns,
         bytes_at(perf, ring,
                  ring->page->data_tail + identity + offsetof(struct perf_identity, time_ns)),
         sizeof ring->next_ns);
}

static const struct perf_event_header *in_one_piece(struct perf_rings *perf,
                                                    const struct perf_ring *ring) {
  const struct perf_event_header *record = oldest_record(perf, ring);
  const size_t before_end = perf->ring_bytes - ring->page->data_tail % perf->ring_bytes;
  if (record->size <= before_end)
    return record;
  memcpy(perf->scratch, record, before_end);
  memcpy(perf->scratch + before_end, bytes_at(perf, ring, 0), record->size - before_end);
  return (const void *)perf->scratch;
}

/* A sample may depend on a record in another ring, such as that of a mapping. So the heads are read
 * twice. All that was there the first time is taken, and the second time has whatever came before.
 */
void perf_rings_drain(struct perf_rings *perf,
                      void (*take)(const struct perf_event_header *record, size_t ring,
                                   void *context),
                      void *context) {
  struct perf_ring *const first = perf->rings.items;
  const int64_t now_ns = clock_read_ns(CLOCK_MONOTONIC);
  size_t owed = 0;
  for (size_t i = 0; i < perf->rings.count; i++) {
    first[i].due = __atomic_load_n(&first[i].page->data_head, __ATOMIC_ACQUIRE);
    owed += first[i].due != first[i].page->data_tail;
    if (first[i].due - first[i].page->data_tail + 2 * perf->options.copy_bytes > perf->ring_bytes)
      perf->full_ns += now_ns - perf->drained_ns;
  }
  perf->drained_ns = now_ns;
  for (size_t i = 0; i < perf->rings.count; i++) {
    first[i].head = __atomic_load_n(&first[i].page->data_head, __ATOMIC_ACQUIRE);
    find_next_time(perf, &first[i]);
  }
  while (owed > 0) {
    struct perf_ring *ring = first;
    for (struct perf_ring *other = first + 1; other < first + perf->rings.count; other++)
      ring = other->next_ns < ring->next_ns ? other : ring;
    const struct perf_event_header *record = in_one_piece(perf, ring);
    const uint64_t next = ring->page->data_tail + record->size;
    take(record, (size_t)(ring - first), context);
    __atomic_store_n(&ring->page->data_tail, next, __ATOMIC_RELEASE); /* the kernel may reuse it */
    owed -= next == ring->due;
    find_next_time(perf, ring);
  }
}

void perf_rings_sweep(struct perf_rings *perf) {
  if (perf->events.count == 0 || poll(perf->events.items, perf->events.count, 0) <= 0)
    return;
  for (size_t i = perf->events.count; i-- > 0;)
    if ((perf->events.items[i].revents & POLLHUP) != 0)
      close_event(perf, i);
}

void perf_rings_stop(struct perf_rings *perf) {
  while (perf->events.count > 0)
    close_event(perf, perf->events.count - 1);
}

void perf_rings_free(struct perf_rings *perf) {
  perf_rings_stop(perf);
  close_rings(perf);
  memory_free(perf->events.items);
  memory_free(perf->rings.items);
}
