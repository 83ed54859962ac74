/* What each site held when the heap's total was highest, at a fixed cost for each change.
 *
 * Every new maximum gets the next number, and nothing else is done then. A site saves its bytes in
 * use as PEAK_SPACE just before its first change after a maximum, and notes that number. A site
 * with an older number has not changed since the latest maximum, so it held what it holds now.
 *
 * An export reads the sites in batches, between which a new maximum may come. It therefore pins the
 * present one, which the sites save in the same way. Call all of this under the lock of the sites.
 */
#ifndef CPUPROF_SOURCE_HEAP_HEAP_PEAK_H
#define CPUPROF_SOURCE_HEAP_HEAP_PEAK_H

#include "source/sites.h"

/* Zero is empty. */
struct heap_peak {
  double total, highest; /* bytes */
  uint64_t number;       /* of the latest maximum */
  uint64_t pinned_number;
  uint32_t pin_count;
};

/* Adds to the site's INUSE_SPACE. The site that makes a maximum takes its number at once, so the
 * highest number among the sites is always the latest. */
void heap_peak_change(struct heap_peak *peak, struct site *site, double bytes);

void heap_peak_pin(struct heap_peak *peak);
/* What the site held at the maximum that was the latest at heap_peak_pin. */
double heap_peak_read_pinned(const struct heap_peak *peak, struct site *site);

/* Forgets all maxima so far: what is in use now is the first. */
void heap_peak_restart(struct heap_peak *peak);

#endif
