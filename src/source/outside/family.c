#include "source/outside/family.h"

#include "base/memory.h"

#include <unistd.h>

enum { MOST_GENERATIONS = 1024 };

static struct relative *find(const struct family *family, size_t count, int pid) {
  const size_t at =
      array_count_below(family->known.items, count, sizeof(struct relative), (uint64_t)pid);
  return at < count && family->known.items[at].pid == (uint64_t)pid ? &family->known.items[at]
                                                                    : NULL;
}

static void sort(struct family *family) {
  array_sort_by_key(family->known.items, family->known.count, sizeof(struct relative));
}

bool family_add_root(struct family *family, int pid) {
  if (find(family, family->known.count, pid) == NULL &&
      !ARRAY_PUSH(&family->known, (struct relative){.pid = (uint64_t)pid, .is_kin = true}))
    return false;
  sort(family);
  return true;
}

static void forget_ended(struct family *family) {
  const proc_ids *pids = &family->pids;
  size_t kept = 0, at = 0;
  for (size_t i = 0; i < family->known.count; i++) {
    while (at < pids->count && pids->items[at] < family->known.items[i].pid)
      at++;
    if (at < pids->count && pids->items[at] == family->known.items[i].pid)
      family->known.items[kept++] = family->known.items[i];
  }
  family->known.count = kept;
}

/* A new process keeps its `parent` only until this has looked at it. Ids wrap around, so a child
 * may come before its parent. */
static void pass_on_kinship(struct family *family) {
  for (bool has_changed = true; has_changed;) {
    has_changed = false;
    for (size_t i = 0; i < family->known.count; i++) {
      struct relative *child = &family->known.items[i];
      const struct relative *parent = child->parent != 0 && !child->is_kin
                                          ? find(family, family->known.count, child->parent)
                                          : NULL;
      if (parent != NULL && parent->is_kin)
        has_changed = child->is_kin = true;
    }
  }
  for (size_t i = 0; i < family->known.count; i++)
    family->known.items[i].parent = 0;
}

void family_search(struct family *family) {
  if (!proc_list(0, &family->pids))
    return;
  const size_t old_count = family->known.count;
  for (size_t i = 0; i < family->pids.count; i++) {
    const int pid = (int)family->pids.items[i];
    struct proc_stat stat;
    if (find(family, old_count, pid) != NULL || !proc_read_stat(pid, &stat))
      continue;
    const bool may_be_kin = pid != getpid() && stat.began_ns >= family->born_after_ns;
    (void)ARRAY_PUSH(&family->known, (struct relative){.pid = (uint64_t)pid,
                                                       .parent = may_be_kin ? stat.parent : 0});
  }
  if (family->known.count > old_count) {
    sort(family);
    pass_on_kinship(family);
  }
  forget_ended(family);
}

bool family_descends_from_us(int pid) {
  struct proc_stat stat = {.parent = pid};
  for (int i = 0; i < MOST_GENERATIONS && stat.parent > 0 && proc_read_stat(stat.parent, &stat);
       i++)
    if (stat.parent == getpid())
      return true;
  return false;
}

void family_free(struct family *family) {
  memory_free(family->known.items);
  memory_free(family->pids.items);
}
