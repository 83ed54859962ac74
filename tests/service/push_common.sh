# shellcheck shell=bash
# Runs the mock of Pyroscope, in the test's folder, and judges what it received.
# shellcheck source=tests/checks/common.sh
source "$SRCDIR/tests/checks/common.sh"

require python3 openssl
[[ -e $BUILDDIR/.libs/cpuprof-push.so ]] || skip "configured --without-push"
for variable in $(compgen -e | grep -i '_proxy$'); do unset "$variable"; done

mock_pid=
mock_stop() {
  [[ -n $mock_pid ]] || return 0
  kill "$mock_pid"
  wait "$mock_pid" || true
  mock_pid=
}
end_case() { mock_stop; }
trap 'mock_stop; rm -rf "$SCRATCH"' EXIT

# wait_for COMMAND...
wait_for() {
  local tries
  for ((tries = 0; tries < 600; tries++)); do
    "$@" && return
    sleep 0.05
  done
  fail "waited in vain for: $*"
}

# mock_start OPTION...: sets PORT and URL. It goes on with the folder's log.
mock_start() {
  mock_stop
  rm -f port
  timeout 120 python3 "$SRCDIR/tests/service/mock_pyroscope.py" "$@" 2>mock.err &
  mock_pid=$!
  wait_for test -e port
  PORT=$(<port)
  export URL=http://127.0.0.1:$PORT
}

# certificate_make NAME ADDRESS: writes NAME.pem and NAME.key.
certificate_make() {
  openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN=mock \
    -addext "subjectAltName=IP:$2" -keyout "$1.key" -out "$1.pem" 2>/dev/null
}

# expect_requests EXPRESSION: in Python, over `seen`, `replies`, `taken` and total(TYPE).
expect_requests() {
  python3 -c '
import json, sys
seen = [json.loads(line) for line in open("requests", encoding="utf-8")]
replies = [request["reply"] for request in seen]
taken = [request for request in seen if request["reply"] == "200"]
def total(name): return sum(request["totals"].get(name, 0) for request in taken)
sys.exit(any("fault" in request for request in seen) or not eval("(" + sys.argv[1] + ")"))
' "$1" || fail "not true: $1: $(head -n 20 requests)"
}
