#ifndef CPUPROF_SIGNAL_MEMBER_H
#define CPUPROF_SIGNAL_MEMBER_H
/* The side of the channel that a profiled process has. All of it is safe in any context. */

#include "signal/channel.h"

/* source/tree/join.c sets the plain fields, and then `channel` (release). The rest is relaxed. */
struct member {
  _Atomic(struct channel *) channel; /* NULL unless this process sends */
  uint64_t secret, image;
  uint32_t forks;    /* since the last exec */
  bool is_on_demand; /* it sends only during a round; otherwise always */
  bool sends_cpu, sends_times;
  const char *command_line;            /* or NULL */
  struct status status;                /* the fields that never change */
  _Atomic int64_t own_cpu_ns, wall_ns; /* the collector's to set */
  _Atomic int64_t lost_count, lost_ns, sent_ns;
  _Atomic int64_t status_due_ns; /* the value of `sent_ns` at which to send the next */
  _Atomic uint32_t status_turn, python_comment_turn;
  _Atomic uint64_t told_modules; /* a turn, above the number of modules sent in it */
  _Atomic uint64_t awaited_file; /* the key of the last file that the reader had yet to open */
  _Atomic uint64_t stalled_at;   /* one more than `passes` when a wait for the reader ran out */
};

extern struct member member;

/* The number of the round that runs, or 0 if nothing is to be sent. */
uint32_t member_round(void);

/* A message that is being written. */
struct outgoing {
  struct channel *channel;
  struct ring_slot slot;
  uint16_t size;
};

/* Returns room for a body of this size, or NULL if the ring is full or no round runs. */
void *member_claim(struct outgoing *outgoing, enum message_type type, size_t size);
void member_publish(const struct outgoing *outgoing);

/* Sends what the reader lacks to make sense of a stack: the status, and new modules. False if some
 * of it found no room. */
bool member_introduce(void);

/* Sends the Python function of a frame, if it has one that the reader lacks. False without room. */
bool member_introduce_frame(uint64_t frame);
bool member_introduce_frames(const uint64_t *frames, size_t depth);

bool member_send_status(enum stage stage);
void member_send_comment(const char *text);
/* After each sample, whether it found room or not. */
void member_count_sample(int64_t count, int64_t weight_ns, bool was_sent);

/* Gives the reader a moment to empty the ring. False if it has stopped reading: then nobody waits
 * again until it has made a pass. */
bool member_await_pass(void);
/* Gives the reader a moment to open the files of our modules, which may soon be deleted. */
void member_await_files(void);

/* Asks the reader to close the file of a module that is gone. False if nothing was sent. */
bool member_tell_unload(const struct module *module);

/* Asks the reader to sample a process from outside, and may give it a moment to attach. */
void member_ask_for_sampling(int pid, bool waits);

#endif
