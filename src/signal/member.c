#include "signal/member.h"

#include "base/syscall.h"
#include "signal/python.h"
#include "signal/safe_read.h"

#include <errno.h>
#include <linux/futex.h>
#include <time.h>

enum { PATIENCE_NS = 250000000, STATUS_EVERY_NS = 500000000 };

struct member member;

static struct channel *own_channel(void) {
  return atomic_load_explicit(&member.channel, memory_order_acquire);
}

static bool is_paused(const struct channel *channel) {
  return atomic_load_explicit(&channel->pause, memory_order_relaxed) == CHANNEL_PAUSED;
}

uint32_t member_round(void) {
  const struct channel *channel = own_channel();
  if (channel == NULL || is_paused(channel))
    return 0;
  return member.is_on_demand ? atomic_load_explicit(&channel->round, memory_order_relaxed) : 1;
}

/* Everything is told again in each turn: after a fork, in a new round, and after damage. */
static uint32_t current_turn(void) {
  const struct channel *channel = own_channel();
  return member_round() + member.forks +
         (channel != NULL ? atomic_load_explicit(&channel->repairs, memory_order_relaxed) : 0);
}

static void wake_reader(struct channel *channel) {
  atomic_fetch_add_explicit(&channel->wakes, 1, memory_order_release);
  machine_syscall(SYS_futex, (long)&channel->wakes, FUTEX_WAKE, 1, 0);
}

void *member_claim(struct outgoing *outgoing, enum message_type type, size_t size) {
  const uint32_t round = member_round();
  struct channel *channel = own_channel();
  outgoing->size = (uint16_t)((sizeof(struct message) + size + 7) & ~(size_t)7);
  if (round == 0 || channel == NULL ||
      !ring_claim(channel_ring(channel), outgoing->size, &outgoing->slot))
    return NULL;
  outgoing->channel = channel;
  struct message *message = outgoing->slot.data;
  message->image = member.image;
  message->round = round;
  message->size = outgoing->size;
  message->type = (uint16_t)type;
  return message + 1;
}

void member_publish(const struct outgoing *outgoing) {
  struct message *message = outgoing->slot.data;
  message->checksum = channel_checksum((const uint64_t *)message + 1,
                                       outgoing->size - sizeof(uint64_t), member.secret);
  if (ring_publish(channel_ring(outgoing->channel), &outgoing->slot))
    wake_reader(outgoing->channel);
}

static int64_t read_clock_ns(int clock) {
  struct timespec now = {0, 0};
  machine_syscall(SYS_clock_gettime, clock, (long)&now, 0, 0);
  return now.tv_sec * 1000000000 + now.tv_nsec;
}

__attribute__((noinline)) static void send_text(enum message_type type, const char *text) {
  size_t size = 0;
  while (((const volatile char *)text)[size++] != '\0') /* or a compiler would call strlen */
    continue;
  struct outgoing outgoing;
  char *body = member_claim(&outgoing, type, size);
  if (body == NULL)
    return;
  copy_bytes(body, text, size);
  member_publish(&outgoing);
}

bool member_send_status(enum stage stage) {
  const uint32_t turn = current_turn();
  if (member.command_line != NULL &&
      atomic_load_explicit(&member.status_turn, memory_order_relaxed) != turn)
    send_text(MESSAGE_COMMAND, member.command_line);
  struct outgoing outgoing;
  struct status *status = member_claim(&outgoing, MESSAGE_STATUS, sizeof *status);
  if (status == NULL)
    return false;
  copy_bytes(status, &member.status, sizeof *status);
  status->sent_ns = read_clock_ns(CLOCK_MONOTONIC);
  /* Reading the thread's own clock brings the process's up to date with it. */
  weight_clock_ns();
  status->cpu_ns = read_clock_ns(CLOCK_PROCESS_CPUTIME_ID);
  status->own_cpu_ns = atomic_load_explicit(&member.own_cpu_ns, memory_order_relaxed);
  status->wall_ns = atomic_load_explicit(&member.wall_ns, memory_order_relaxed);
  status->lost_count = atomic_load_explicit(&member.lost_count, memory_order_relaxed);
  status->lost_ns = atomic_load_explicit(&member.lost_ns, memory_order_relaxed);
  status->uid = (uint32_t)machine_syscall(SYS_geteuid, 0, 0, 0, 0);
  status->stage = (uint8_t)stage;
  member_publish(&outgoing);
  atomic_store_explicit(&member.status_turn, turn, memory_order_relaxed);
  return true;
}

void member_send_comment(const char *text) { send_text(MESSAGE_COMMENT, text); }

static bool reader_has_file(const struct channel *channel, uint64_t key) {
  return atomic_load_explicit(&channel->files[key % CHANNEL_FILES], memory_order_relaxed) == key;
}

static bool tell_module(struct module *module, uint32_t turn) {
  if (atomic_load_explicit(&module->told_in_turn, memory_order_relaxed) == turn)
    return true;
  struct outgoing outgoing;
  const size_t size = sizeof *module + module->path_size;
  void *body = member_claim(&outgoing, MESSAGE_MODULE, size);
  if (body == NULL)
    return false;
  copy_bytes(body, module, size);
  member_publish(&outgoing);
  atomic_store_explicit(&module->told_in_turn, turn, memory_order_relaxed);
  if (!member.is_on_demand && !reader_has_file(outgoing.channel, channel_file_key(module))) {
    atomic_store_explicit(&member.awaited_file, channel_file_key(module), memory_order_relaxed);
    wake_reader(outgoing.channel);
  }
  return true;
}

/* A module counts as told only once it is published, so two threads may both send it. */
__attribute__((noinline)) static bool tell_modules(uint32_t turn, size_t count) {
  bool has_gap = false; /* another thread is still adding one, and will come here too */
  const uint64_t told = atomic_load_explicit(&member.told_modules, memory_order_relaxed);
  for (size_t id = told >> 32 == turn ? (uint32_t)told + 1 : 1; id <= count; id++) {
    struct module *module = (struct module *)module_by_id(id);
    has_gap |= module == NULL;
    if (module != NULL && !tell_module(module, turn))
      return false;
  }
  if (!has_gap)
    atomic_store_explicit(&member.told_modules, (uint64_t)turn << 32 | count, memory_order_relaxed);
  return true;
}

bool member_introduce(void) {
  const uint32_t turn = current_turn();
  const size_t count = module_count();
  const char *comment = python_comment();
  if (comment != NULL &&
      atomic_exchange_explicit(&member.python_comment_turn, turn, memory_order_relaxed) != turn)
    member_send_comment(comment);
  return (atomic_load_explicit(&member.status_turn, memory_order_relaxed) == turn ||
          member_send_status(STAGE_RUNNING)) &&
         (atomic_load_explicit(&member.told_modules, memory_order_relaxed) ==
              ((uint64_t)turn << 32 | count) ||
          tell_modules(turn, count));
}

bool member_introduce_frame(uint64_t frame) {
  struct python_function *function = python_function_by_id(python_frame_function(frame));
  const uint32_t turn = function != NULL ? current_turn() : 0;
  if (function == NULL ||
      atomic_load_explicit(&function->told_in_turn, memory_order_relaxed) == turn)
    return true;
  struct outgoing outgoing;
  void *body = member_claim(&outgoing, MESSAGE_FUNCTION, python_function_size(function));
  if (body == NULL)
    return false;
  copy_bytes(body, function, python_function_size(function));
  member_publish(&outgoing);
  atomic_store_explicit(&function->told_in_turn, turn, memory_order_relaxed);
  return true;
}

bool member_introduce_frames(const uint64_t *frames, size_t depth) {
  for (size_t i = 0; i < depth; i++)
    if (!member_introduce_frame(frames[i]))
      return false;
  return true;
}

/* The status is sent now and then, for the sake of a process that is killed. */
void member_count_sample(int64_t count, int64_t weight_ns, bool was_sent) {
  if (!was_sent) {
    atomic_fetch_add_explicit(&member.lost_count, count, memory_order_relaxed);
    atomic_fetch_add_explicit(&member.lost_ns, weight_ns, memory_order_relaxed);
    atomic_store_explicit(&member.status_due_ns, 0, memory_order_relaxed);
    return;
  }
  const int64_t sent_ns =
      atomic_fetch_add_explicit(&member.sent_ns, weight_ns, memory_order_relaxed);
  if (sent_ns >= atomic_load_explicit(&member.status_due_ns, memory_order_relaxed) &&
      member_send_status(STAGE_RUNNING))
    atomic_store_explicit(&member.status_due_ns, sent_ns + STATUS_EVERY_NS, memory_order_relaxed);
}

bool member_await_pass(void) {
  struct channel *channel = own_channel();
  if (channel == NULL || member.is_on_demand || is_paused(channel))
    return false;
  const uint32_t passes = atomic_load_explicit(&channel->passes, memory_order_acquire);
  if (atomic_load_explicit(&member.stalled_at, memory_order_relaxed) == (uint64_t)passes + 1)
    return false;
  wake_reader(channel);
  if (machine_syscall(SYS_futex, (long)&channel->passes, FUTEX_WAIT, passes,
                      (long)&(struct timespec){0, PATIENCE_NS}) != -ETIMEDOUT)
    return true;
  atomic_store_explicit(&member.stalled_at, (uint64_t)passes + 1, memory_order_relaxed);
  return false;
}

/* The pass that is under way may have gone by our message, and the next one cannot. */
void member_await_files(void) {
  const struct channel *channel = own_channel();
  const uint64_t key = atomic_exchange_explicit(&member.awaited_file, 0, memory_order_relaxed);
  for (int i = 0; i < 2 && channel != NULL && key != 0 && !reader_has_file(channel, key); i++)
    if (!member_await_pass())
      return;
}

bool member_tell_unload(const struct module *module) {
  struct outgoing outgoing;
  uint64_t *id = !member.is_on_demand && member_round() != 0
                     ? member_claim(&outgoing, MESSAGE_UNLOAD, sizeof *id)
                     : NULL;
  if (id == NULL)
    return false;
  *id = module->id;
  member_publish(&outgoing);
  return true;
}

void member_ask_for_sampling(int pid, bool waits) {
  struct channel *channel = own_channel();
  for (size_t i = 0; channel != NULL && i < CHANNEL_REQUESTS; i++) {
    int32_t none = 0;
    if (!atomic_compare_exchange_strong(&channel->requests[i], &none, pid))
      continue;
    wake_reader(channel);
    if (waits && atomic_load_explicit(&channel->is_deaf, memory_order_relaxed) == 0 &&
        machine_syscall(SYS_futex, (long)&channel->requests[i], FUTEX_WAIT, pid,
                        (long)&(struct timespec){0, PATIENCE_NS}) == -ETIMEDOUT)
      atomic_store_explicit(&channel->is_deaf, 1, memory_order_relaxed);
    return;
  }
}
