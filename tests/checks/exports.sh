#!/usr/bin/env bash
# The library exports its wrappers and what its version script lists, which the headers declare.
# shellcheck source=tests/checks/common.sh
source "$SRCDIR/tests/checks/common.sh"

readonly MAP=$SRCDIR/src/entry/api/cpuprof.map
# These carry no version, so the version script cannot name them.
readonly WRAPPERS=(dlclose pthread_create thrd_create __register_atfork __asan_default_options
  bsd_signal ssignal sysv_signal sigset syscall
  sigaction signal __sysv_signal sigprocmask pthread_sigmask sigaltstack
  _exit _Exit daemon setsid execl execle execlp execv execve execveat execvp execvpe fexecve
  posix_spawn posix_spawnp
  unshare setns setuid setgid seteuid setegid setreuid setregid setresuid setresgid setgroups
  initgroups __gmon_start__)

# check_exports LIBRARY MAP INCLUDE-FOLDER
check_exports() {
  nm -D --defined-only "$1" | awk '$2 != "A" { sub(/@.*/, "", $3); print $3 }' | sort -u >exported
  $CC -E -P -xc "$2" | tr -d '\n' | sed 's/local:[^}]*//g; s/}[^;]*;//g' |
    grep -oE '[A-Za-z0-9_*]+ *;' | tr -d ' ;' |
    cat - <(printf '%s\n' "${WRAPPERS[@]}") | sort -u >listed
  find "$3" -name '*.h' -exec cat {} + | $CC -E -P -I"$3" -I"$3/cpuprof/google" - |
    grep -oE '\bcpuprof_\w+\(' |
    tr -d '(' | sort -u >declared
  {
    comm -23 exported listed | sed 's/$/ is exported but not listed/'
    comm -13 exported listed | sed 's/$/ is listed but not exported/'
    comm -23 exported declared | sed -n '/^cpuprof_/s/$/ is in no public header/p'
    comm -13 exported declared | sed 's/$/ is declared but not exported/'
  } >faults
  cat faults
  [[ -s exported && ! -s faults ]]
}

exports_match_the_version_script_and_the_headers() {
  check_exports "$LIBRARY" "$MAP" "$SRCDIR/include" || fail "see above"
}

each_kind_of_mismatch_is_caught() {
  sed '/cpuprof_start;/d' "$MAP" >short.map
  expect_failure 'cpuprof_start is exported but' check_exports "$LIBRARY" short.map "$SRCDIR/include"
  sed 's/cpuprof_start;/& cpuprof_gone;/' "$MAP" >long.map
  expect_failure 'cpuprof_gone is listed but' check_exports "$LIBRARY" long.map "$SRCDIR/include"
  mkdir include
  sed 's/cpuprof_start(/cpuprof_begin(/' "$SRCDIR/include/cpuprof.h" >include/cpuprof.h
  expect_failure 'cpuprof_start is in no public' check_exports "$LIBRARY" "$MAP" include
  expect_failure 'cpuprof_begin is declared but' check_exports "$LIBRARY" "$MAP" include
}

# In the host's global scope, libunwind's _Unwind_* would take over from libgcc's.
no_library_needs_libunwind() {
  readelf -d "$BUILDDIR"/.libs/*.so >needs
  expect_match 'NEEDED.*libc[.]so' needs
  if grep 'NEEDED.*libunwind' needs; then fail "one does"; fi
}

run_tests exports_match_the_version_script_and_the_headers each_kind_of_mismatch_is_caught \
  no_library_needs_libunwind
