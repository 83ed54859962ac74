#include "collect/tree/inbox.h"

#include "base/clock.h"
#include "base/syscall.h"
#include "collect/counted.h"
#include "process/settings.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/futex.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <sys/shm.h>

/* No true time is longer, and no sum of a few such can overflow. */
#define MOST_NS (INT64_C(1) << 58)
#define MOST_EPOCH_NS (INT64_C(1) << 62)
#define MOST_WEIGHT_NS (86400 * NS_PER_S)

int inbox_create(struct inbox *inbox, unsigned kinds, struct error *error) {
  const bool has_cells = (kinds & KINDS_IN_CELLS) != 0;
  const size_t size =
      sizeof(struct channel) + ring_size() + (has_cells ? CHANNEL_CELLS * sizeof(struct cell) : 0);
  uint64_t secret;
  const int id = getrandom(&secret, sizeof secret, GRND_NONBLOCK) == sizeof secret
                     ? shmget(IPC_PRIVATE, size, IPC_CREAT | SHM_NORESERVE | 0600)
                     : -1;
  void *memory = id >= 0 ? shmat(id, NULL, 0) : NULL;
  const int cause = errno;
  if (id >= 0) /* Linux lets others attach it for as long as it exists */
    shmctl(id, IPC_RMID, NULL);
  if (id < 0 || (intptr_t)memory == -1)
    return error_system(error, cause, "cannot make shared memory for the processes' samples");
  *inbox = (struct inbox){.channel = memory, .address = {id, secret, kinds}};
  inbox_set_round(inbox, 0);
  return 0;
}

void inbox_free(struct inbox *inbox) {
  if (inbox->channel != NULL)
    shmdt(inbox->channel);
  buffer_free(&inbox->samples);
  inbox->channel = NULL;
}

void inbox_write_entry(const struct inbox *inbox, char entry[INBOX_ENTRY_SIZE]) {
  (void)snprintf(entry, INBOX_ENTRY_SIZE, SETTINGS_CHANNEL_VARIABLE "=%d:%" PRIx64 ":%u",
                 inbox->address.id, inbox->address.secret, inbox->address.kinds);
}

void inbox_set_round(struct inbox *inbox, uint32_t round) {
  inbox->round = round;
  atomic_store_explicit(&inbox->channel->secret, inbox->address.secret, memory_order_relaxed);
  atomic_store_explicit(&inbox->channel->repairs, inbox->repairs, memory_order_relaxed);
  atomic_store_explicit(&inbox->channel->round, round, memory_order_relaxed);
}

void inbox_set_pause(const struct inbox *inbox, bool is_paused, int64_t next_edge_ns) {
  atomic_store_explicit(&inbox->channel->pause, is_paused ? CHANNEL_PAUSED : 0,
                        memory_order_relaxed);
  atomic_store_explicit(&inbox->channel->next_edge_ns, next_edge_ns, memory_order_relaxed);
}

bool inbox_has_requests(const struct inbox *inbox) {
  for (size_t i = 0; i < CHANNEL_REQUESTS; i++)
    if (atomic_load_explicit(&inbox->channel->requests[i], memory_order_relaxed) != 0)
      return true;
  return false;
}

void inbox_serve_requests(const struct inbox *inbox, void (*serve)(int pid, void *context),
                          void *context) {
  struct channel *channel = inbox->channel;
  for (size_t i = 0; i < CHANNEL_REQUESTS; i++) {
    const int pid = atomic_load_explicit(&channel->requests[i], memory_order_relaxed);
    if (pid == 0)
      continue;
    serve(pid, context);
    atomic_store_explicit(&channel->is_deaf, 0, memory_order_relaxed);
    atomic_store_explicit(&channel->requests[i], 0, memory_order_relaxed);
    machine_syscall(SYS_futex, (long)&channel->requests[i], FUTEX_WAKE, INT_MAX, 0);
  }
}

static bool is_time(int64_t ns) { return ns >= 0 && ns < MOST_NS; }

static bool is_text(const char *text, size_t size) { return memchr(text, '\0', size) != NULL; }

static bool is_status(const struct status *status, size_t size) {
  return size >= sizeof *status && is_time(status->loaded_cpu_ns) && is_time(status->from_cpu_ns) &&
         is_time(status->cpu_ns) && is_time(status->own_cpu_ns) && is_time(status->wall_ns) &&
         is_time(status->began_ns) && is_time(status->lost_count) && is_time(status->lost_ns) &&
         status->pid > 0 && status->epoch_ns > -MOST_NS && status->epoch_ns < MOST_EPOCH_NS &&
         status->stage <= STAGE_EXIT && status->way == WAY_MEMBER &&
         is_text(status->name, sizeof status->name);
}

static bool is_module(const struct module *module, size_t size) {
  if (size <= sizeof *module || module->segment_count - 1 >= MODULE_MAX_SEGMENTS ||
      *(const uint8_t *)&module->is_permanent > 1)
    return false;
  return is_text(module->build_id, sizeof module->build_id) &&
         is_text(module_path(module), size - sizeof *module);
}

static bool are_labels(const char *text, size_t size) {
  size_t ends = 0;
  for (size_t i = 0; i < size; i++)
    ends += text[i] == '\0';
  return size == 0 || (text[size - 1] == '\0' && ends % 2 == 0);
}

static bool is_sample(const struct sent_sample *sample, size_t size) {
  const struct record *record = &sample->record;
  return size >= sizeof *sample && sample->count >= 0 && record->kind < RECORD_ANSWER &&
         record->weight_ns > 0 && record->weight_ns < MOST_WEIGHT_NS && is_time(record->time_ns) &&
         is_time(record->spread_ns) && record->tid >= 0 && record->depth <= WALK_MAX_DEPTH &&
         record->near_depth <= record->depth &&
         offsetof(struct sent_sample, record) + record_head_size(record->labels_size) +
                 record->depth * sizeof(uint64_t) <=
             size &&
         is_text(record->thread_name, sizeof record->thread_name) &&
         are_labels((const char *)(record + 1), record->labels_size);
}

static bool is_site(const struct sent_site *site, size_t size) {
  return size >= sizeof *site && site->kind < KIND_COUNT &&
         (KINDS_IN_CELLS >> site->kind & 1) != 0 &&
         site->tag < (site->kind == KIND_HOLDERS ? COUNTED_TAGS : COUNTED_WAIT_KINDS) &&
         site->cell >= SITE_WITHOUT_CELL && site->cell < CHANNEL_CELLS &&
         site->depth <= WALK_MAX_DEPTH && sizeof *site + site->depth * sizeof(uint64_t) <= size;
}

static bool is_span(const struct span_record *span, size_t size) {
  return size >= sizeof *span && is_time(span->begin_ns) && is_time(span->end_ns) &&
         span->begin_ns <= span->end_ns && span->count > 0 && is_time(span->count) &&
         span->tid >= 0 && is_text(span->thread_name, sizeof span->thread_name) &&
         span->name.text[0] != '\0' && is_text(span->name.text, sizeof span->name.text);
}

static bool is_function(const struct python_function *function, size_t size) {
  return size >= sizeof *function && python_function_size(function) <= size && function->id != 0 &&
         is_text(python_function_name(function), function->name_size) &&
         is_text(python_function_file(function), function->file_size);
}

bool inbox_is_well_formed(const struct message *message, size_t size) {
  if (size < sizeof *message || message->size != size || size % 8 != 0)
    return false;
  const void *body = message + 1;
  size -= sizeof *message;
  switch (message->type) {
  case MESSAGE_STATUS:
    return is_status(body, size);
  case MESSAGE_MODULE:
    return is_module(body, size);
  case MESSAGE_SAMPLE:
    return is_sample(body, size);
  case MESSAGE_SITE:
    return is_site(body, size);
  case MESSAGE_SPAN:
    return is_span(body, size);
  case MESSAGE_FUNCTION:
    return is_function(body, size);
  case MESSAGE_UNLOAD:
    return size >= sizeof(uint64_t);
  default:
    return (message->type == MESSAGE_COMMENT || message->type == MESSAGE_COMMAND) &&
           is_text(body, size);
  }
}

struct pass {
  struct inbox *inbox;
  void (*take)(const struct message *message, void *context);
  void *context;
};

static void use_slot(const struct ring_slot *slot, void *context) {
  const struct pass *pass = context;
  struct inbox *inbox = pass->inbox;
  const size_t size = ((const volatile struct message *)slot->data)->size;
  const bool fits = size >= sizeof(struct message) && size <= slot->capacity;
  struct message *message = fits ? (void *)buffer_reserve(&inbox->samples, size) : NULL;
  if (message != NULL)
    memcpy(message, slot->data, size);
  if (message == NULL || !inbox_is_well_formed(message, size) ||
      message->checksum != channel_checksum((const uint64_t *)message + 1, size - sizeof(uint64_t),
                                            inbox->address.secret)) {
    inbox->damaged++;
  } else if (message->type == MESSAGE_SAMPLE || message->type == MESSAGE_SPAN) {
    inbox->samples.size += size;
  } else {
    pass->take(message, pass->context);
    const uint64_t key =
        message->type == MESSAGE_MODULE ? channel_file_key((void *)(message + 1)) : 0;
    if (key != 0)
      atomic_store_explicit(&inbox->channel->files[key % CHANNEL_FILES], key, memory_order_relaxed);
  }
}

void inbox_pass(struct inbox *inbox, void (*take)(const struct message *message, void *context),
                void *context) {
  struct channel *channel = inbox->channel;
  struct buffer *samples = &inbox->samples;
  const size_t held = samples->size;
  const uint64_t damaged = inbox->damaged;
  inbox->damaged +=
      atomic_load_explicit(&channel->secret, memory_order_relaxed) != inbox->address.secret;
  samples->failed = false;
  ring_drain(channel_ring(channel), use_slot, &(struct pass){inbox, take, context});
  atomic_fetch_add_explicit(&channel->passes, 1, memory_order_release);
  machine_syscall(SYS_futex, (long)&channel->passes, FUTEX_WAKE, INT_MAX, 0);

  for (size_t at = 0; at < held;) {
    const struct message *message = (const void *)(samples->data + at);
    take(message, context);
    at += message->size;
  }
  if (held > 0)
    memmove(samples->data, samples->data + held, samples->size -= held);

  const int64_t now_ns = clock_read_ns(CLOCK_MONOTONIC);
  const bool sweeps = now_ns >= inbox->next_sweep_ns;
  inbox->damaged += ring_watch(channel_ring(channel), &inbox->suspects, sweeps);
  if (sweeps)
    inbox->next_sweep_ns = now_ns + NS_PER_S;
  inbox->repairs += inbox->damaged != damaged;
  inbox_set_round(inbox, inbox->round);
}

uint32_t inbox_wakes(const struct inbox *inbox) {
  return atomic_load_explicit(&inbox->channel->wakes, memory_order_acquire);
}

void inbox_sleep(const struct inbox *inbox, uint32_t wakes, int64_t timeout_ns) {
  const struct timespec timeout = clock_timespec(timeout_ns);
  machine_syscall(SYS_futex, (long)&inbox->channel->wakes, FUTEX_WAIT, wakes, (long)&timeout);
}

void inbox_wake(const struct inbox *inbox) {
  atomic_fetch_add_explicit(&inbox->channel->wakes, 1, memory_order_release);
  machine_syscall(SYS_futex, (long)&inbox->channel->wakes, FUTEX_WAKE, INT_MAX, 0);
}
