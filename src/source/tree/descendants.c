#include "source/tree/descendants.h"

#include "base/clock.h"
#include "base/memory.h"
#include "collect/tree/tree.h"
#include "process/profiler.h"
#include "process/settings.h"
#include "signal/member.h"
#include "source/comment.h"
#include "source/tree/join.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

/* The collector cannot sleep on the channel's futex as well as on its own. */
#define POLL_NS (50 * NS_PER_MS)

struct descendants {
  struct descendants *next;
  struct process_tree *tree;
  uint64_t damaged_before;
};

static struct {
  struct inbox inbox;
  bool is_reader;
  struct error obstacle; /* if it has a text, there is no channel */
  uint32_t last_round;
  struct descendants *open;
  char entry[INBOX_ENTRY_SIZE];
} state;

void descendants_prepare(bool is_heir) {
  struct channel_address address;
  struct channel *channel = join_channel(&address);
  if (state.is_reader)
    return;
  if (channel != NULL && address.kinds != 0) {
    error_set(&state.obstacle, EBUSY, "they are being recorded by cpuprof record");
    return;
  }
  if (is_heir && channel != NULL)
    state.inbox = (struct inbox){.channel = channel, .address = address};
  else if (inbox_create(&state.inbox, 0, &state.obstacle) < 0)
    return;
  if (profiler_watch(&state.obstacle) < 0)
    return;
  /* An heir's rounds must come after any of its parent's. */
  state.last_round = (uint32_t)(clock_read_ns(CLOCK_MONOTONIC) / NS_PER_S) * 64;
  inbox_write_entry(&state.inbox, state.entry);
  join_as_reader(state.inbox.channel, state.inbox.address);
  state.is_reader = true;
}

char *descendants_entry(void) { return state.is_reader ? state.entry : NULL; }

static void take(const struct message *message, void *unused) {
  (void)unused;
  for (const struct descendants *open = state.open; open != NULL; open = open->next)
    process_tree_take(message, open->tree);
}

void descendants_open(struct feed *feed) {
  if (!feed->wants_descendants)
    return;
  if (!state.is_reader) {
    if (state.obstacle.text[0] != '\0')
      comment_on(feed->session, "descendants are left out: %s", state.obstacle.text);
    return;
  }
  const int freq = feed->sampling.freq < CPUPROF_DEFAULT_FREQ ? feed->sampling.freq : 0;
  const struct process_tree_options options = {.kinds = 1U << KIND_CPU,
                                               .sampling = {.freq = freq},
                                               .first_round = state.last_round + 1,
                                               .debug_folders = settings.debug_folders};
  struct descendants *open = memory_alloc(sizeof *open);
  struct process_tree *tree = open != NULL ? process_tree_create(&options) : NULL;
  if (tree == NULL) {
    memory_free(open);
    comment_on(feed->session, "descendants are left out: memory ran out");
    return;
  }
  *open = (struct descendants){state.open, tree, state.inbox.damaged};
  state.open = feed->descendants = open;
  inbox_set_round(&state.inbox, ++state.last_round);
}

static void take_off_list(const struct descendants *ended) {
  struct descendants **link = &state.open;
  while (*link != NULL && *link != ended)
    link = &(*link)->next;
  if (*link == NULL) /* a forked child finds its parent's in no list */
    return;
  *link = ended->next;
  if (state.open == NULL)
    inbox_set_round(&state.inbox, 0);
}

int descendants_add(struct feed *feed, struct profile **profile, struct error *error) {
  const struct descendants *open = feed->descendants;
  inbox_pass(&state.inbox, take, NULL);
  inbox_pass(&state.inbox, take, NULL);
  take_off_list(open);
  int result = 0;
  if (process_tree_end(open->tree, state.inbox.damaged - open->damaged_before, 0)) {
    struct harvest *harvest = process_tree_harvest(open->tree, KIND_CPU);
    struct process process = {.pid = getpid()};
    memccpy(process.name, member.status.name, '\0', sizeof process.name - 1);
    struct quality quality = quality_read(*profile);
    quality_add(&quality, &harvest->quality);
    harvest->quality = quality;
    harvest_add(harvest, &process, *profile);
    if (feed->sampling.freq > CPUPROF_DEFAULT_FREQ)
      profile_add_comment(harvest->profile, "descendants are sampled at %d Hz",
                          CPUPROF_DEFAULT_FREQ);
    result = harvest_complete(harvest, error);
    if (result == 0) {
      struct profile *own = *profile;
      *profile = harvest->profile;
      (*profile)->time_ns = own->time_ns;
      (*profile)->duration_ns = own->duration_ns;
      harvest->profile = own;
    }
  }
  descendants_close(feed);
  return result;
}

void descendants_close(struct feed *feed) {
  if (feed->descendants == NULL)
    return;
  take_off_list(feed->descendants);
  process_tree_free(feed->descendants->tree);
  memory_free(feed->descendants);
  feed->descendants = NULL;
}

int64_t descendants_pass(int64_t now_ns) {
  if (state.open == NULL)
    return INT64_MAX;
  inbox_pass(&state.inbox, take, NULL);
  for (const struct descendants *open = state.open; open != NULL; open = open->next)
    process_tree_sweep(open->tree, now_ns);
  return POLL_NS;
}

void descendants_reset(void) {
  if (!state.is_reader)
    return;
  buffer_free(&state.inbox.samples);
  state.is_reader = false;
  state.open = NULL;
}
