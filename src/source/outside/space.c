#include "source/outside/space.h"

#include "base/memory.h"

static size_t count_up_to(const struct space *space, uint64_t address) {
  return array_count_up_to(space->regions.items, space->regions.count, sizeof(struct region),
                           address);
}

struct region *space_find(const struct space *space, uint64_t address) {
  const size_t count = count_up_to(space, address);
  return count > 0 && address < space->regions.items[count - 1].limit
             ? &space->regions.items[count - 1]
             : NULL;
}

static void hold(const struct region *region) {
  if (region->file != NULL)
    region->file->uses++;
}

static void release(const struct region *region) {
  if (region->file != NULL)
    region->file->uses--;
}

static bool is_part_of(const struct region *part, const struct region *whole) {
  return whole != NULL && whole->file == part->file && part->limit <= whole->limit &&
         (part->file == NULL || part->start - part->offset == whole->start - whole->offset);
}

void space_add(struct space *space, struct region region) {
  if (region.start >= region.limit || is_part_of(&region, space_find(space, region.start)) ||
      !ARRAY_RESERVE(&space->regions, 2)) {
    release(&region);
    return;
  }
  /* It overlaps those from `first` to before `end`, of which the outer two may keep a part. */
  struct region *all = space->regions.items;
  const size_t first = count_up_to(space, region.start) - (space_find(space, region.start) != NULL);
  const size_t end = count_up_to(space, region.limit - 1);
  struct region parts[3];
  size_t count = 0;
  if (first < end && all[first].start < region.start) {
    parts[count] = all[first];
    parts[count].limit = region.start;
    hold(&parts[count++]);
  }
  parts[count++] = region;
  if (first < end && all[end - 1].limit > region.limit) {
    parts[count] = all[end - 1];
    parts[count].offset += region.limit - parts[count].start;
    parts[count].start = region.limit;
    hold(&parts[count++]);
  }
  for (size_t i = first; i < end; i++)
    release(&all[i]);
  memmove(all + first + count, all + end, (space->regions.count - end) * sizeof *all);
  memcpy(all + first, parts, count * sizeof *all);
  space->regions.count += count - (end - first);
}

void space_copy(struct space *space, const struct space *parent) {
  for (size_t i = 0; i < parent->regions.count; i++) {
    struct region region = parent->regions.items[i];
    region.module_id = 0;
    if (ARRAY_PUSH(&space->regions, region))
      hold(&region);
  }
}

void space_free(struct space *space) {
  for (size_t i = 0; i < space->regions.count; i++)
    release(&space->regions.items[i]);
  memory_free(space->regions.items);
  *space = (struct space){.regions = {0}};
}
