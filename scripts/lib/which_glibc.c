/* Prints the glibc that it was compiled for, the one that it runs on, and its own mappings. */
#include <gnu/libc-version.h>
#include <stdio.h>

int main(void) {
  printf("built for %d.%d, running on %s\n", __GLIBC__, __GLIBC_MINOR__, gnu_get_libc_version());
  FILE *maps = fopen("/proc/self/maps", "r");
  if (!maps)
    return 1;
  for (int byte; (byte = getc(maps)) != EOF;)
    putchar(byte);
  return fclose(maps) != 0;
}
