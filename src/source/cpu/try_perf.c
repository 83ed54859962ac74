/* cpuprof-try-perf: a private program that makes one call of perf_event_open and then writes a
 * byte. A seccomp filter that kills for that call kills this program in place of the host. */
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(void) {
  prctl(PR_SET_DUMPABLE, 0); /* so that its death leaves no core file */
  syscall(SYS_perf_event_open, NULL, 0, -1, -1, 0);
  return write(STDOUT_FILENO, "\n", 1) != 1;
}
