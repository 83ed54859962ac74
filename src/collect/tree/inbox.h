#ifndef CPUPROF_COLLECT_TREE_INBOX_H
#define CPUPROF_COLLECT_TREE_INBOX_H
/* The reader's end of a channel. It copies each message out and checks it, so that what it passes
 * on is well formed and cannot change. One thread at a time may use an inbox. */

#include "base/buffer.h"
#include "base/error.h"
#include "signal/channel.h"

/* How a process finds a channel. CPUPROFILE_CHANNEL holds it as ID:SECRET:KINDS. */
/* More bits in `kinds`. With the first, samples have their times, and spans are sent. */
enum {
  CHANNEL_KEEPS_TIME = 1 << 16,
  CHANNEL_WANTS_COMMANDS = 1 << 17,
  CHANNEL_WANTS_PYTHON = 1 << 18
};

struct channel_address {
  int id;
  uint64_t secret;
  unsigned kinds; /* a bit for each enum kind to send at all times, or 0 for CPU during rounds */
};

/* Zero has no channel. */
struct inbox {
  struct channel *channel;
  struct channel_address address;
  uint32_t round, repairs;
  uint64_t damaged; /* messages that were spoiled, or never finished */
  struct buffer samples;
  struct ring_suspects suspects;
  int64_t next_sweep_ns;
};

/* Makes a channel that only this user can attach, and that vanishes with its last process. */
int inbox_create(struct inbox *inbox, unsigned kinds, struct error *error);
void inbox_free(struct inbox *inbox);

enum { INBOX_ENTRY_SIZE = 64 };
/* The entry for the environment of the processes that are to send. */
void inbox_write_entry(const struct inbox *inbox, char entry[INBOX_ENTRY_SIZE]);

void inbox_set_round(struct inbox *inbox, uint32_t round);

/* While it is paused, members send nothing. `next_edge_ns` is as in struct channel. */
void inbox_set_pause(const struct inbox *inbox, bool is_paused, int64_t next_edge_ns);

/* Any thread may call these two. The second passes on each process that members want sampled from
 * outside, which may be any number at all, and then lets the member go on. */
bool inbox_has_requests(const struct inbox *inbox);
void inbox_serve_requests(const struct inbox *inbox, void (*serve)(int pid, void *context),
                          void *context);

/* Empties the ring into `take`. Messages can overtake each other, so samples are held until the
 * next pass: their modules have come by then. Two passes in a row deliver all that was sent before.
 */
void inbox_pass(struct inbox *inbox, void (*take)(const struct message *message, void *context),
                void *context);

/* To sleep between passes, read the count first. Any thread may wake the sleeper. */
uint32_t inbox_wakes(const struct inbox *inbox);
void inbox_sleep(const struct inbox *inbox, uint32_t wakes, int64_t timeout_ns);
void inbox_wake(const struct inbox *inbox);

/* Whether a message of `size` bytes, at most INBOX_MAX_MESSAGE, is safe to use. */
enum { INBOX_MAX_MESSAGE = 16 << 10 };
bool inbox_is_well_formed(const struct message *message, size_t size);

#endif
