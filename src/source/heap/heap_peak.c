#include "source/heap/heap_peak.h"

double heap_peak_read_pinned(const struct heap_peak *peak, struct site *site) {
  if (site->pin_count != peak->pin_count) {
    site->pin_count = peak->pin_count;
    site->pinned_peak = counted_peak(site->values, site->peak_number, peak->pinned_number);
  }
  return site->pinned_peak;
}

static void save(const struct heap_peak *peak, struct site *site) {
  site->values[PEAK_SPACE] = counted_peak(site->values, site->peak_number, peak->number);
  site->peak_number = peak->number;
}

void heap_peak_change(struct heap_peak *peak, struct site *site, double bytes) {
  heap_peak_read_pinned(peak, site);
  save(peak, site);
  site->values[INUSE_SPACE] += bytes;
  peak->total += bytes;
  if (peak->total > peak->highest) {
    heap_peak_restart(peak);
    save(peak, site);
  }
}

void heap_peak_pin(struct heap_peak *peak) {
  peak->pinned_number = peak->number;
  peak->pin_count++;
}

void heap_peak_restart(struct heap_peak *peak) {
  peak->highest = peak->total;
  peak->number++;
}
