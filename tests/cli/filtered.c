/* Runs a command under a seccomp filter that kills whoever calls perf_event_open. The macros CALL,
 * OTHER_CALL and ANSWER make other filters. */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifndef CALL
#define CALL SYS_perf_event_open
#endif
#ifndef OTHER_CALL
#define OTHER_CALL CALL
#endif
#ifndef ANSWER
#define ANSWER SECCOMP_RET_KILL_PROCESS
#endif

int main(int argc, char **argv) {
  struct sock_filter steps[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, CALL, 1, 0),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, OTHER_CALL, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, ANSWER),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  };
  const struct sock_fprog program = {sizeof steps / sizeof *steps, steps};
  if (argc > 1 && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
      prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0)
    execvp(argv[1], argv + 1);
  perror("filtered");
  return 1;
}
