#!/usr/bin/env bash
# Python's frames, in each interpreter of PYTHONS. Those of OTHER_PYTHONS must be refused.
# shellcheck source=tests/live/support/live.sh
source "$SRCDIR/tests/live/support/live.sh"

export PYTHONDONTWRITEBYTECODE=1 OPENBLAS_NUM_THREADS=1
JOB=$(realpath "$SRCDIR/tests/python/job.py")
readonly JOB HOST=$SRCDIR/tests/python/embedding_host.c
readonly LOOP=$'def spin():\n  for n in range(4000000): n *= 3\nspin()'
readonly ANY='(.*;)?' EVAL=_PyEval_EvalFrameDefault

cpuprof() { timeout 120 "$BUILDDIR/cpuprof" "$@"; }

# record OPTION... -- MS PART...
record() {
  local options=()
  while [[ $1 != -- ]]; do options+=("$1") && shift; done
  cpuprof record "${options[@]}" -- "$python" "$JOB" "${@:2}" >stdout 2>stderr
}

config() { "$python" -c "import sysconfig; print(sysconfig.get_config_var('$1'))"; }
line_of() { grep -n "$1" "$JOB" | cut -d : -f 1; }

the_layout_is_that_of_the_headers() {
  $CC -I"$(config INCLUDEPY)" -I"$SRCDIR/src" -o layout "$SRCDIR/tests/python/layout.c"
  ./layout
}

each_function_has_its_time_line_and_place() {
  record -F 1000 -o p -o p.folded -- 300 plain compress numbers callbacks through_c generators \
    coroutines names
  "$python" "$SRCDIR/tests/python/judge.py" stdout p.folded
  expect_match " in libz\.so[.0-9]*, from job\.py:$(line_of 'into zlib')$" stderr
  expect_match " in _multiarray_umath.* under job\.py:$(line_of 'into numpy')$" stderr
  if grep _Py stderr; then fail "the summary has the interpreter's functions"; fi
  cpuprof list numbers p >listing
  expect_match "(2[7-9]|3[0-9])[0-9]\.[0-9]+ ms .* $(line_of 'into numpy') .*numpy.sort" listing
  expect_match ";callbacks;${ANY}_?Py[^;]*;$ANY$EVAL;key[; ]" p.folded
  expect_match ";through_c;${ANY}ffi_call;$ANY(__GI_)?_*qsort[^;]*;$ANY$EVAL;compare[; ]" p.folded
  expect_match ";generators;$ANY$EVAL;squares[; ]" p.folded
  if grep -E ';plain[; ]' p.folded | grep -v "PyEval_EvalCode;$ANY$EVAL;<module>" -E; then fail "a frame is misplaced"; fi
  cpuprof convert --frames python p -o python.folded
  expect_match ';coroutines;.*;task;awaited;plain ' python.folded
  expect_match ';names;Größe.計算;plain ' python.folded
  if grep _Py python.folded; then fail "--frames python has native frames"; fi
  cpuprof convert --frames native p -o native.folded
  if grep -E ';(plain|<module>)' native.folded; then fail "--frames native has Python's"; fi
  [[ $(cpuprof top --frames python p | head -n 1) == "$(cpuprof top p | head -n 1)" ]] ||
    fail "--frames changes the total"
}

threads_workers_and_deep_stacks_have_their_frames() {
  record -F 1000 -o p -- 100 threads workers deep
  cpuprof convert --frames python p -o p.folded
  expect_ms 'Thread.run;in_thread;compress' p.folded 170 240
  expect_ms ';in_worker;plain' p.folded 170 240
  expect_ms '\[truncated\];(descend;)+plain' p.folded 70 130
}

a_freed_function_lends_its_name_to_none() {
  record -F 2000 -o p.folded -- 400 reused
  expect_ms ';even;.*deflate' p.folded 100 400
  expect_ms ';odd_[; ]' p.folded 10 300
  if grep ';odd_;.*deflate' p.folded; then fail "the wrong function calls zlib"; fi
}

every_kind_of_profile_has_them() {
  record --wall -o wall.folded -- 200 sleep plain
  expect_ms ';sleep;' wall.folded 150 100000
  expect_ms ';plain[; ]' wall.folded 150 100000
  record --heap -o heap.folded -- 0 allocate
  expect_ms ';allocate;' heap.folded 52 53
  record --block -o block.folded -- 100 wait
  expect_ms ';wait[; ]' block.folded 90 100000
  preloaded CPUPROFILE_PYTHON=1 CPUPROFILE=cpu.folded "$python" "$JOB" 400 dump
  expect_ms ';compress;' cpu.folded 300 500
  for name in dump sleep compress; do expect_match "[ ]$name .*job.py:[0-9]" threads.txt; done
}

they_are_left_out_unless_wanted() {
  record --no-python -o record.folded -- 50 plain
  preloaded CPUPROFILE=preloaded.folded "$python" "$JOB" 50 plain
  expect_match "$EVAL" record.folded
  expect_match "$EVAL" preloaded.folded
  if grep ';plain' record.folded preloaded.folded; then fail "there are Python frames"; fi
}

# expect_embedded PROGRAM [LIBRARY]
expect_embedded() {
  PYTHONHOME=$(config prefix) cpuprof record -o p.folded -- "$1" "$LOOP" "${@:2}" 2>stderr
  expect_match ";<module>[^;]*;spin[; ]" p.folded
}

an_embedded_interpreter_has_them() {
  local library archive
  library=$(config LIBDIR)/libpython$(config VERSION).so archive=$(config LIBPL)/libpython$(config VERSION).a
  $CC -o linked "$HOST" "$library" -Wl,-rpath,"$(config LIBDIR)" -pthread
  expect_embedded ./linked
  $CC -DLOADS -o loading "$HOST" -pthread -ldl
  expect_embedded ./loading "$library"
  [[ -e $archive ]] || return 0
  $CC -s -no-pie -fno-lto -o hidden "$HOST" "$archive" -pthread -lm -lz -lexpat -ldl
  expect_embedded ./hidden
}

a_running_process_has_them() {
  timeout 60 "$python" "$JOB" 30000 ready compress &
  pid=$!
  await test -e ready
  cpuprof record -p "$(pgrep -P $pid)" --duration 0.5 -o p.folded 2>stderr || skip "$(cat stderr)"
  expect_match 'sampled from outside with ptrace' stderr
  expect_match "$EVAL;<module>[^;]*;compress;.*deflate" p.folded
  cpuprof record -p "$(pgrep -P $pid)" --wall --duration 0.3 -o p.folded 2>stderr
  expect_match ";compress;.*deflate" p.folded
}

end_case() { [[ ! -v pid ]] || kill "$pid"; }

another_python_gets_native_stacks_and_one_line() {
  [[ -n ${OTHER_PYTHONS:-} ]] || skip "OTHER_PYTHONS names none"
  for python in $OTHER_PYTHONS; do
    record -o p.folded -- 100 plain
    (($(grep -c "Python's frames are left out" stderr) == 1)) || fail "$python: $(cat stderr)"
    expect_match "$EVAL" p.folded
    if grep ';plain' p.folded; then fail "$python has Python frames"; fi
  done
}

a_stored_profile_opens_whole() {
  cpuprof convert --frames python "$SRCDIR/tests/fixtures/python.prof" -o p.folded
  expect_ms ';names;Größe.計算;plain' p.folded 90 110
  expect_failure 'takes mixed, python or native' cpuprof top --frames c p.folded
}

run_tests a_stored_profile_opens_whole another_python_gets_native_stacks_and_one_line
for python in ${PYTHONS:-/usr/bin/python3}; do
  require "$python"
  "$python" -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 15))' ||
    skip "$python is not one of 3.11 to 3.14"
  echo "== $python"
  rm -rf "${SCRATCH:?}"/*
  run_tests the_layout_is_that_of_the_headers each_function_has_its_time_line_and_place \
    threads_workers_and_deep_stacks_have_their_frames a_freed_function_lends_its_name_to_none \
    every_kind_of_profile_has_them they_are_left_out_unless_wanted \
    an_embedded_interpreter_has_them a_running_process_has_them
done
