#include "source/tree/mirror.h"

#include "signal/member.h"
#include "source/tree/join.h"

#include <string.h>

_Static_assert((int)CELL_VALUES == COUNTED_VALUES, "a cell holds a site's values");

enum { CELL_ATTEMPTS = 4096, SEND_ATTEMPTS = 3 };

static int32_t take_cell(struct channel *channel) {
  for (int i = 0; i < CELL_ATTEMPTS; i++) {
    const uint32_t index =
        atomic_fetch_add_explicit(&channel->next_cell, 1, memory_order_relaxed) % CHANNEL_CELLS;
    uint64_t none = 0;
    if (atomic_compare_exchange_strong(&channel_cells(channel)[index].owner, &none, member.image))
      return (int32_t)index;
  }
  return SITE_WITHOUT_CELL;
}

static void write_cell(struct cell *cell, struct site *site) {
  struct cell_version version = {.number = ++site->version, .peak_number = site->peak_number};
  memcpy(version.values, site->values, sizeof version.values);
  version.checksum = cell_checksum(&version, member.image);
  cell->versions[version.number % 2] = version;
}

/* A burst of new stacks can fill the ring, and a site cannot be spared as a sample can. */
static void *claim(struct outgoing *outgoing, enum message_type type, size_t size,
                   const uint64_t *frames, size_t depth) {
  void *body = NULL;
  for (int i = 0; i < SEND_ATTEMPTS && body == NULL && (i == 0 || member_await_pass()); i++)
    body = member_introduce() && member_introduce_frames(frames, depth)
               ? member_claim(outgoing, type, size)
               : NULL;
  return body;
}

static bool send_site(const struct sent_site *head, const uint64_t *frames) {
  struct outgoing outgoing;
  const size_t size = head->depth * sizeof *frames;
  struct sent_site *body =
      claim(&outgoing, MESSAGE_SITE, sizeof *body + size, frames, frames != NULL ? head->depth : 0);
  if (body == NULL)
    return false;
  *body = *head;
  if (frames != NULL)
    memcpy(body + 1, frames, size);
  member_publish(&outgoing);
  return true;
}

static struct sent_site head_of(const struct sites *sites, uint8_t tag) {
  return (struct sent_site){.period = atomic_load_explicit(&sites->period, memory_order_relaxed),
                            .cell = SITE_WITHOUT_CELL,
                            .kind = (uint8_t)sites->kind,
                            .tag = tag};
}

/* A site that could not be sent is tried again at its next event, and has lost nothing then. */
static void declare(struct channel *channel, const struct sites *sites, struct site *site) {
  const uint32_t turn = member.forks + 1;
  if (site->turn != turn)
    atomic_fetch_add_explicit(&channel->unsent_sites, 1, memory_order_relaxed);
  struct sent_site head = head_of(sites, site->tag);
  head.cell = take_cell(channel);
  head.depth = site->depth;
  head.is_truncated = site->is_truncated;
  site->turn = turn;
  site->cell = SITE_WITHOUT_CELL;
  if (head.cell == SITE_WITHOUT_CELL)
    return;
  struct cell *cell = &channel_cells(channel)[head.cell];
  write_cell(cell, site);
  if (send_site(&head, site->frames)) {
    site->cell = head.cell;
    atomic_fetch_sub_explicit(&channel->unsent_sites, 1, memory_order_relaxed);
  } else {
    atomic_store(&cell->owner, 0);
  }
}

static void update(struct channel *channel, const struct sites *sites, struct site *site) {
  if (site->turn == member.forks + 1 && site->cell != SITE_WITHOUT_CELL)
    write_cell(&channel_cells(channel)[site->cell], site);
  else
    declare(channel, sites, site);
}

/* A forked child has its parent's blocks in use, and shows them once it has an event of its own. */
void mirror_site(struct sites *sites, struct site *site) {
  struct channel *channel = join_channel_for(sites->kind);
  if (channel == NULL || !sites_have_events(sites))
    return;
  if (sites->mirrored_turn != member.forks + 1) {
    sites->mirrored_turn = member.forks + 1;
    for (size_t i = 0; i < sites->all.count; i++)
      if (sites->all.items[i]->values[INUSE_OBJECTS] >= 0.5 ||
          sites->all.items[i]->values[PEAK_SPACE] >= 0.5)
        update(channel, sites, sites->all.items[i]);
  }
  update(channel, sites, site);
}

void mirror_lost(const struct sites *sites, uint8_t tag, const double values[COUNTED_VALUES]) {
  struct channel *channel = join_channel_for(sites->kind);
  struct sent_site head = head_of(sites, tag);
  memcpy(head.values, values, sizeof head.values);
  if (channel != NULL && !send_site(&head, NULL))
    atomic_fetch_add_explicit(&channel->unsent_sites, 1, memory_order_relaxed);
}

bool mirror_comment(enum kind kind, const char *text) {
  struct outgoing outgoing;
  const size_t size = strlen(text) + 1;
  char *body =
      join_channel_for(kind) != NULL ? claim(&outgoing, MESSAGE_COMMENT, size, NULL, 0) : NULL;
  if (body == NULL)
    return false;
  memcpy(body, text, size);
  member_publish(&outgoing);
  return true;
}
