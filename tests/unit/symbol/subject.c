/* Prints the kernel's mapping of its code, and an address inside the function SUBJECT. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#ifndef SUBJECT
#define SUBJECT original
#endif

static int SUBJECT(void) {
  const uintptr_t address = (uintptr_t)SUBJECT + 4;
  FILE *maps = fopen("/proc/self/maps", "r");
  if (maps == NULL)
    return 1;
  for (char line[4352]; fgets(line, sizeof line, maps) != NULL;) {
    char *rest = line;
    const unsigned long start = strtoul(rest, &rest, 16);
    const unsigned long limit = strtoul(rest + 1, &rest, 16);
    const unsigned long offset = strtoul(rest + sizeof " r-xp", NULL, 16);
    if (start <= address && address < limit)
      printf("%lx %lx %lx %lx\n", start, limit, offset, address);
  }
  return fclose(maps);
}

int main(void) { return SUBJECT(); }
