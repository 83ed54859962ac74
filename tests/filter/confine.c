/* Runs a program under a seccomp filter that kills it for any call but those named, as systemd's
 * SystemCallFilter= does.
 *
 *   confine CALL... -- PROGRAM [ARGUMENT...] */
#include <seccomp.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv) {
  scmp_filter_ctx filter = seccomp_init(SCMP_ACT_KILL_PROCESS);
  int at = 1;
  for (; at < argc - 1 && strcmp(argv[at], "--") != 0; at++) {
    const int number = seccomp_syscall_resolve_name(argv[at]);
    if (number >= 0) /* other architectures have calls that this one lacks */
      seccomp_rule_add(filter, SCMP_ACT_ALLOW, number, 0);
  }
  if (seccomp_load(filter) != 0)
    return 77;
  execvp(argv[at + 1], argv + at + 1);
  perror(argv[at + 1]);
  return 1;
}
