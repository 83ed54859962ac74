/* The file is a run of settled pieces and then a tail, which holds the duration and the extras.
 * An update is prepared apart from it, and replaces the tail only when nothing more can fail. */
#include "format/journal.h"

#include "base/memory.h"
#include "format/compress.h"
#include "format/pprof_writer.h"

#include <string.h>
#include <sys/param.h>

/* The file may grow by this much beyond doubling before it is encoded afresh. A small file would
 * otherwise be encoded afresh at nearly every update. */
enum { GROWTH_ALLOWANCE_BYTES = 4096 };
/* The file is kept in memory, so a large one grows only by this much, or by a quarter. */
enum { GROWTH_MOST_BYTES = 2 << 20 };

/* An update of BURST_MIN_BYTES or more is stored uncompressed while the file is under
 * LOOSE_MAX_BYTES. A large C++ program brings such a burst of names at first, and deflating it
 * would cost more than writing it out at each checkpoint. */
enum { BURST_MIN_BYTES = 32 << 10, LOOSE_MAX_BYTES = 512 << 10 };

struct journal {
  enum format format;
  string_id note;
  struct buffer file;
  size_t settled_size; /* without the tail */
  size_t fresh_size;   /* the settled size on last starting over */

  /* What the settled pieces hold. */
  struct pprof_counts counts;
  uint64_t mappings_hash;
  uint32_t thinnings;
  ARRAY(int64_t) values;
  size_t event_count, span_count;
};

struct update {
  bool fresh;
  struct pprof_counts counts;
  struct buffer plain, packed;
  size_t settled_size; /* of `packed` */
};

struct journal *journal_create(enum format format) {
  struct journal *journal = memory_alloc(sizeof *journal);
  if (journal != NULL)
    journal->format = format;
  return journal;
}

void journal_free(struct journal *journal) {
  if (journal == NULL)
    return;
  buffer_free(&journal->file);
  memory_free(journal->values.items);
  memory_free(journal);
}

void journal_set_note(struct journal *journal, string_id note) { journal->note = note; }

const struct buffer *journal_bytes(const struct journal *journal) { return &journal->file; }

/* Covers the fields that naming a mapping's first location may fill in. */
static uint64_t hash_mappings(const struct profile *profile, size_t count) {
  uint64_t hash = 0;
  for (size_t i = 0; i < count; i++) {
    const struct mapping *mapping = &profile->mappings.items[i];
    const uint32_t fields[] = {
        mapping->path,          mapping->build_id,         mapping->has_functions,
        mapping->has_filenames, mapping->has_line_numbers, mapping->has_inline_frames};
    hash = hash_bytes(fields, sizeof fields, hash);
  }
  return hash;
}

/* pprof would count a negative correction towards the total. */
static bool has_fallen(const struct journal *journal, const struct profile *profile) {
  for (size_t i = 0; i < journal->values.count; i++) {
    int64_t gain;
    if (__builtin_sub_overflow(profile->values.items[i], journal->values.items[i], &gain) ||
        gain < 0)
      return true;
  }
  return false;
}

static bool may_append(const struct journal *journal, const struct profile *profile) {
  const size_t growth = MIN(journal->fresh_size, MAX(journal->fresh_size / 4, GROWTH_MOST_BYTES));
  return journal->settled_size > 0 && journal->thinnings == profile->thinnings &&
         journal->settled_size <= journal->fresh_size + growth + GROWTH_ALLOWANCE_BYTES &&
         journal->mappings_hash == hash_mappings(profile, journal->counts.mappings) &&
         !has_fallen(journal, profile);
}

static int pack_piece(const struct journal *journal, struct update *update, struct error *error) {
  if (update->plain.size == 0 && !update->plain.failed)
    return 0;
  const size_t kept_size = (update->fresh ? 0 : journal->settled_size) + update->packed.size;
  const bool is_loose =
      update->plain.size >= BURST_MIN_BYTES && kept_size + update->plain.size <= LOOSE_MAX_BYTES;
  const int result =
      is_loose ? compress_append_cheaply(journal->format, &update->plain, &update->packed, error)
               : compress_append(journal->format, &update->plain, &update->packed, error);
  update->settled_size = update->packed.size;
  update->plain.size = 0;
  return result;
}

static int prepare_pieces(const struct journal *journal, const struct profile *profile,
                          struct update *update, struct error *error) {
  update->fresh = !may_append(journal, profile);
  struct pprof_samples samples = {0};
  if (update->fresh) {
    pprof_write_header(profile, &update->plain);
  } else {
    update->counts = journal->counts;
    samples = (struct pprof_samples){.known = journal->values.items,
                                     .known_count = journal->values.count,
                                     .first_event = journal->event_count,
                                     .span = journal->span_count};
  }
  int result = 0;
  for (bool has_more = true; has_more && result == 0;) {
    has_more = pprof_samples_write(profile, &samples, PPROF_PIECE_BYTES, &update->plain) ||
               pprof_write_tables(profile, &update->counts, PPROF_PIECE_BYTES, &update->plain);
    result = pack_piece(journal, update, error);
  }
  pprof_samples_end(&samples);
  return result;
}

static int prepare_tail(const struct journal *journal, const struct profile *profile,
                        const struct journal_extra *extras, size_t extra_count,
                        struct update *update, struct error *error) {
  update->plain.size = 0;
  pprof_write_progress(profile, &update->plain);
  if (journal->note != 0)
    pprof_write_comment(journal->note, &update->plain);
  for (size_t i = 0; i < extra_count; i++)
    pprof_write_sample(profile, &extras[i].location, 1, extras[i].label_set, extras[i].values,
                       &update->plain);
  return compress_append(journal->format, &update->plain, &update->packed, error);
}

static bool make_room(struct journal *journal, const struct profile *profile,
                      const struct update *update) {
  if (!update->fresh && buffer_reserve(&journal->file, update->packed.size) == NULL) {
    journal->file.failed = false; /* its bytes are intact, and the next update may succeed */
    return false;
  }
  return profile->values.count <= journal->values.count ||
         ARRAY_RESERVE(&journal->values, profile->values.count - journal->values.count);
}

static void commit(struct journal *journal, const struct profile *profile, struct update *update) {
  if (update->fresh) {
    buffer_free(&journal->file);
    journal->file = update->packed;
    update->packed = (struct buffer){0};
    journal->settled_size = journal->fresh_size = update->settled_size;
  } else {
    journal->file.size = journal->settled_size;
    buffer_append(&journal->file, update->packed.data, update->packed.size);
    journal->settled_size += update->settled_size;
  }
  journal->counts = update->counts;
  journal->thinnings = profile->thinnings;
  journal->event_count = profile->timeline.events.count;
  journal->span_count = profile->timeline.spans.count;
  journal->mappings_hash = hash_mappings(profile, profile->mappings.count);
  journal->values.count = profile->values.count;
  if (profile->values.count > 0)
    memcpy(journal->values.items, profile->values.items, profile->values.count * sizeof(int64_t));
}

int journal_update(struct journal *journal, const struct profile *profile,
                   const struct journal_extra *extras, size_t extra_count, struct error *error) {
  struct update update = {0};
  int result = prepare_pieces(journal, profile, &update, error);
  if (result == 0)
    result = prepare_tail(journal, profile, extras, extra_count, &update, error);
  if (result == 0 && !make_room(journal, profile, &update))
    result = error_no_memory(error);
  if (result == 0)
    commit(journal, profile, &update);
  buffer_free(&update.plain);
  buffer_free(&update.packed);
  return result;
}
