// Makes perf_event_open fail with EPERM for itself, as containers do, then execs itself and works.
// A profiler must fall back to another source of samples in the new image.
// expect: exit=0 hot=hot_seccomp_no_perf:700
#include "host.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

HOT void hot_seccomp_no_perf(void) { burn_ms(700); }

static int deny_perf_events(void) {
  struct sock_filter steps[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  };
  struct sock_fprog program = {COUNT(steps), steps};
  return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
         prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0;
}

int main(int argc, char **argv) {
  if (argc > 1) {
    CHECK(syscall(SYS_perf_event_open, NULL, 0, -1, -1, 0) == -1 && errno == EPERM,
          "the filter is not in force");
  } else if (deny_perf_events()) {
    execl(self_path(), argv[0], "filtered", NULL);
    fail("exec: %s", strerror(errno));
  } else {
    skip_host("no seccomp filter can be installed");
  }
  hot_seccomp_no_perf();
  say("work done");
  return 0;
}
