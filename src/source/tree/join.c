#include "source/tree/join.h"

#include "base/clock.h"
#include "base/syscall.h"
#include "process/collector.h"
#include "process/own_thread.h"
#include "process/profiler.h"
#include "process/settings.h"
#include "signal/command_line.h"
#include "signal/member.h"
#include "signal/perf_event.h"
#include "signal/stamp.h"
#include "source/cpu/perf_clock.h"
#include "source/sampling.h"
#include "source/spans/spans.h"
#include "unwind/modules.h"
#include "unwind/python.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/shm.h>
#include <unistd.h>

#define STATUS_EVERY_NS (NS_PER_S / 2)
#define NEAR_EDGE_NS (30 * NS_PER_MS)

static struct {
  struct channel *channel; /* stays attached, even while this process is the reader */
  struct channel_address address;
  struct session_options sampling;
  bool is_timed;
  int64_t next_status_ns;
  int64_t own_work_from_ns;
} joined;

static bool wants(enum kind kind) { return (joined.address.kinds & 1U << kind) != 0; }

struct channel *join_channel(struct channel_address *address) {
  *address = joined.address;
  return joined.channel;
}

struct channel *join_channel_for(enum kind kind) { return wants(kind) ? joined.channel : NULL; }

/* Reading the thread's own clock brings the process's up to date with it. */
int64_t join_cpu_ns(void) {
  weight_clock_ns();
  return clock_read_ns(CLOCK_PROCESS_CPUTIME_ID);
}

static bool is_member(void) {
  return atomic_load_explicit(&member.channel, memory_order_relaxed) != NULL;
}

static void begin_image(void) {
  struct status *status = &member.status;
  status->pid = machine_pid();
  status->began_ns = clock_read_ns(CLOCK_MONOTONIC);
  status->began_s = clock_read_ns(CLOCK_REALTIME) / NS_PER_S;
  status->epoch_ns = member.sends_times ? stamp_epoch_ns() : 0;
  member.image = hash_word((uint64_t)status->began_ns) << 22 ^ (uint64_t)status->pid;
  atomic_store_explicit(&member.channel, joined.channel, memory_order_release);
  status->first_round = member_round();
}

/* The loader's pointer to what the kernel put on the first stack: argc, and then argv. */
extern void *__libc_stack_end;

/* The arguments lie one after the other, and no code of the host has changed them yet. */
static const char *copy_command_line(void) {
  static char line[COMMAND_LINE_SIZE];
  const long count = *(const long *)__libc_stack_end;
  char *const *words = (char *const *)__libc_stack_end + 1;
  if (count <= 0 || words[0] != program_invocation_name || words[count - 1] < words[0])
    return NULL;
  command_line_write(line, words[0], (size_t)(strchr(words[count - 1], '\0') - words[0]));
  return line;
}

/* Sets up all that a process shares with its forked children. */
static void adopt(struct channel *channel, struct channel_address address) {
  const int64_t rate = settings.rates[KIND_CPU];
  joined.channel = channel;
  joined.address = address;
  member.secret = address.secret;
  if (address.kinds != 0)
    atomic_store_explicit(&perf_events.tried_filters,
                          atomic_load_explicit(&channel->tried_filters, memory_order_relaxed),
                          memory_order_relaxed);
  member.is_on_demand = address.kinds == 0;
  member.sends_cpu = member.is_on_demand || wants(KIND_CPU);
  joined.is_timed = member.sends_cpu || wants(KIND_WALL);
  member.sends_times = (address.kinds & CHANNEL_KEEPS_TIME) != 0;
  joined.sampling =
      (struct session_options){.clock = CPUPROF_CLOCK_TIMER, .keeps_time = member.sends_times};
  if (!member.is_on_demand) {
    joined.sampling.freq = rate > 0 ? (int)rate : 0;
    joined.sampling.clock =
        settings.clock == CPUPROF_CLOCK_WALL ? CPUPROF_CLOCK_AUTO : settings.clock;
  }
  if (wants(KIND_WALL))
    joined.sampling.clock = CPUPROF_CLOCK_WALL;
  const struct module *program = module_main();
  member.status.program = program != NULL ? program->id : 0;
  const char *path = status_path((const char *)getauxval(AT_EXECFN), loader.program_path);
  memccpy(member.status.name, basename(path), '\0', sizeof member.status.name - 1);
}

/* Go's runtime changes its threads' signal masks and stacks behind libc's back. */
static bool needs_collector(void) {
  return wants(KIND_WALL) ||
         (wants(KIND_CPU) &&
          (module_main_is_go() ||
           perf_clock_needs_collector(session_period_ns(joined.sampling.freq),
                                      joined.sampling.clock == CPUPROF_CLOCK_PERF)));
}

static void start_clocks(void *unused) {
  (void)unused;
  if (joined.is_timed)
    sampling_join(&joined.sampling);
}

static bool read_address(const char *text, struct channel_address *address) {
  char *end;
  address->id = (int)strtol(text, &end, 10);
  address->secret = *end == ':' ? strtoull(end + 1, &end, 16) : 0;
  address->kinds = *end == ':' ? (unsigned)strtoul(end + 1, &end, 10) : 0;
  return *end == '\0';
}

static struct channel *attach(struct channel_address address) {
  struct channel *channel = shmat(address.id, NULL, 0);
  if ((intptr_t)channel == -1)
    return NULL;
  if (atomic_load_explicit(&channel->secret, memory_order_relaxed) == address.secret)
    return channel;
  shmdt(channel);
  return NULL;
}

/* A channel that has gone is no error: the program has merely outlived its recording. */
bool join_from_settings(int64_t loaded_cpu_ns) {
  struct channel_address address;
  struct error error;
  struct channel *channel =
      settings.channel != NULL && read_address(settings.channel, &address) ? attach(address) : NULL;
  if (channel == NULL || profiler_watch(NULL) < 0)
    return false;
  adopt(channel, address);
  member.command_line = (address.kinds & CHANNEL_WANTS_COMMANDS) != 0 ? copy_command_line() : NULL;
  if ((address.kinds & CHANNEL_WANTS_PYTHON) != 0)
    python_enable();
  member.status.loaded_cpu_ns = loaded_cpu_ns;
  begin_image();
  if (needs_collector() && profiler_hold_for_good(&error) < 0)
    member_send_comment(error.text);
  collector_call(start_clocks, NULL);
  member.status.from_cpu_ns = join_cpu_ns();
  member_send_status(STAGE_RUNNING);
  return true;
}

struct adoption {
  struct channel *channel;
  struct channel_address address;
};

static void become_reader(void *argument) {
  const struct adoption *adoption = argument;
  atomic_store_explicit(&member.channel, NULL, memory_order_relaxed);
  sampling_leave();
  adopt(adoption->channel, adoption->address);
}

void join_as_reader(struct channel *channel, struct channel_address address) {
  collector_call(become_reader, &(struct adoption){channel, address});
}

void join_begin_own_work(void) {
  if (joined.channel != NULL)
    joined.own_work_from_ns = weight_clock_ns();
}

void join_end_own_work(void) {
  if (joined.channel != NULL)
    member.status.from_cpu_ns += weight_clock_ns() - joined.own_work_from_ns;
}

void join_reset(void) {
  if (joined.channel == NULL)
    return;
  const struct status status = member.status;
  member = (struct member){.secret = member.secret,
                           .forks = member.forks + 1,
                           .is_on_demand = member.is_on_demand,
                           .sends_cpu = member.sends_cpu,
                           .command_line = member.command_line,
                           .sends_times = member.sends_times,
                           .status.program = status.program};
  memcpy(member.status.name, status.name, sizeof status.name);
  begin_image();
}

/* The child is alone, so nothing need be posted to a collector. */
void join_begin_again(void) {
  if (!is_member())
    return;
  const uint64_t mask = signals_block_all();
  join_begin_own_work();
  start_clocks(NULL);
  join_end_own_work();
  signals_restore(mask);
}

void join_send_sample(const struct taken_sample *sample, int64_t period_ns) {
  const struct sample_labels *labels = &sample->labels;
  const size_t head_size = record_head_size(labels->text_size);
  const size_t frames_size = sample->stack.depth * sizeof(uint64_t);
  struct outgoing outgoing;
  struct sent_sample *sent =
      member_introduce() && member_introduce_frames(sample->stack.frames, sample->stack.depth)
          ? member_claim(&outgoing, MESSAGE_SAMPLE,
                         offsetof(struct sent_sample, record) + head_size + frames_size)
          : NULL;
  if (sent != NULL) {
    const bool is_kernel = !sample->is_wall && strcmp(labels->mode, PROFILE_MODE_KERNEL) == 0;
    const bool is_running = sample->is_wall && strcmp(labels->state, "running") == 0;
    *sent = (struct sent_sample){(int32_t)sample->count,
                                 (int32_t)period_ns,
                                 {.weight_ns = sample->weight_ns,
                                  .time_ns = sample->time_ns,
                                  .spread_ns = sample->spread_ns,
                                  .tid = sample->tid,
                                  .depth = (uint16_t)sample->stack.depth,
                                  .labels_size = (uint16_t)labels->text_size,
                                  .kind = is_running        ? RECORD_RUNNING
                                          : sample->is_wall ? RECORD_WAITING
                                                            : RECORD_CPU,
                                  .flags = (sample->stack.is_truncated ? RECORD_IS_TRUNCATED : 0) |
                                           (is_kernel ? RECORD_IN_KERNEL : 0)}};
    memccpy(sent->record.thread_name, labels->thread_name, '\0', THREAD_NAME_SIZE - 1);
    if (labels->text_size > 0)
      memcpy(&sent->record + 1, labels->text, labels->text_size);
    if (frames_size > 0)
      memcpy((uint8_t *)&sent->record + head_size, sample->stack.frames, frames_size);
    member_publish(&outgoing);
  }
  member_count_sample(sample->count, sample->weight_ns, sent != NULL);
}

/* The memory is then open to that user and to root alone. */
void join_hand_over(uint32_t uid) {
  if (joined.channel == NULL || uid == 0 || uid == UINT32_MAX || geteuid() != 0)
    return;
  const int saved_errno = errno;
  struct shmid_ds segment;
  /* In another IPC namespace, the id may be that of somebody else's memory. */
  struct channel *channel = attach(joined.address);
  if (channel != NULL && shmctl(joined.address.id, IPC_STAT, &segment) == 0) {
    segment.shm_perm.uid = uid;
    shmctl(joined.address.id, IPC_SET, &segment);
  }
  if (channel != NULL)
    shmdt(channel);
  errno = saved_errno;
}

static void note_clocks(void) {
  atomic_store_explicit(&member.own_cpu_ns, own_threads_cpu_ns(), memory_order_relaxed);
  atomic_store_explicit(&member.wall_ns, sampling_joined_wall_ns(), memory_order_relaxed);
}

/* The wall clock keeps a waiting thread's time to itself for long. A kill would lose that, and a
 * pause would put it on the wrong side. */
int64_t join_pass(int64_t now_ns) {
  if (!is_member())
    return INT64_MAX;
  const int64_t edge_ns = atomic_load_explicit(&joined.channel->next_edge_ns, memory_order_relaxed);
  const bool is_near_edge = edge_ns > now_ns && edge_ns - now_ns < NEAR_EDGE_NS;
  if (now_ns < joined.next_status_ns && !is_near_edge)
    return INT64_MAX;
  joined.next_status_ns = now_ns + STATUS_EVERY_NS;
  if (wants(KIND_WALL))
    sampling_catch_up();
  if (is_near_edge)
    spans_show_open(spans_tell_reader, NULL);
  note_clocks();
  return INT64_MAX;
}

static void settle(void *is_suspect) {
  if (is_suspect != NULL)
    sampling_look_for_reasons();
  spans_show_open(spans_tell_reader, NULL);
  note_clocks();
}

static void say(enum stage stage) {
  if (member_round() == 0)
    return;
  const bool is_suspect =
      wants(KIND_CPU) &&
      session_is_much(clock_read_ns(CLOCK_PROCESS_CPUTIME_ID) - member.status.from_cpu_ns -
                          atomic_load_explicit(&member.sent_ns, memory_order_relaxed),
                      atomic_load_explicit(&member.sent_ns, memory_order_relaxed), 0);
  if (is_suspect || collector_is_running() || spans_are_used())
    collector_call_within(settle, is_suspect ? &joined : NULL, NS_PER_S);
  if (!member_send_status(stage) && member_await_pass())
    member_send_status(stage);
  member_await_files();
}

void join_say_exec(void) { say(STAGE_EXEC); }
void join_say_exit(void) { say(STAGE_EXIT); }
void join_say_running(void) { member_send_status(STAGE_RUNNING); }
