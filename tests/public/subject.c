/* Spends its time in spin, and holds its memory from hoard. */
#include <stdlib.h>
#include <time.h>

enum { BLOCK_COUNT = 4000 };

static void *volatile blocks[BLOCK_COUNT];

static void spin(void) {
  while (clock() < CLOCKS_PER_SEC / 5)
    for (volatile int i = 0; i < 1000000; i++) {
    }
}

static void hoard(void) {
  for (size_t i = 0; i < BLOCK_COUNT; i += 2) {
    blocks[i] = malloc(1000 + i);
    blocks[i + 1] = calloc(1, 5000);
  }
}

int main(void) {
  hoard();
  spin();
  return 0;
}
