"""Run by http.sh. Every server is a host of the test's own, on loopback or a unix socket."""
import ast
import contextlib
import errno
import gzip
import http.client
import os
import re
import socket
import statistics
import subprocess
import sys
import time
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

LIBS = os.environ["BUILDDIR"] + "/.libs/"
ROOT = "/debug/pprof/"
TOKEN = "a-token-for-this-test"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Host:
    def __init__(self, address=None, probes=False, **variables):
        self.port = free_port()
        self.address = str(self.port) if address is None else address.format(self.port)
        names = ["libcpuprof-heap.so", "libcpuprof-block.so"] if probes else ["libcpuprof.so"]
        environment = dict(os.environ, LD_PRELOAD=" ".join(LIBS + name for name in names),
                           CPUPROFILE_HTTP=self.address, **variables)
        self.process = subprocess.Popen(
            [sys.executable, str(Path(__file__).with_name("http_host.py"))], env=environment,
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        self.pid = int(self.process.stdout.readline())

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.end()

    def end(self):
        return "" if self.process.stderr.closed else self.process.communicate(timeout=60)[1]

    def ask(self, code):
        print(code, file=self.process.stdin, flush=True)
        return ast.literal_eval(self.process.stdout.readline())

    def connect(self, text=""):
        if self.address.startswith("unix:"):
            client = socket.socket(socket.AF_UNIX)
            client.settimeout(60)
            client.connect(self.address[5:])
        else:
            client = socket.create_connection(
                ("::1" if "[" in self.address else "127.0.0.1", self.port), 60)
        client.sendall(text.encode("latin-1"))
        return client

    def get(self, target, method="GET", body=None, **headers):
        with contextlib.closing(http.client.HTTPConnection("localhost")) as connection:
            connection.sock = self.connect()
            connection.request(method, ROOT + target, body, headers)
            answer = connection.getresponse()
            if answer.status != 200:
                assert answer.getheader("X-Go-Pprof") == "1"
            return answer.status, answer.getheader("Content-Type"), answer.read()

    def is_serving(self):
        try:
            return self.get("")[0] == 200
        except OSError:
            return False

    def pprof(self, target, *flags):
        return subprocess.run(
            [os.environ["PPROF"], *(flags or ("-top", "-nodefraction=0")),
             f"http://127.0.0.1:{self.port}{ROOT}{target}"], text=True, timeout=120,
            stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False).stdout

    def status(self, field):
        return int(Path(f"/proc/{self.pid}/status").read_text().split(field + ":")[1].split()[0])

    def is_sampling(self):
        return "signal: 27" in Path(f"/proc/{self.pid}/timers").read_text()


class Server(unittest.TestCase):
    def eventually(self, condition):
        for _ in range(600):
            if condition():
                return
            time.sleep(0.05)
        self.fail("it never came true")

    def assert_one_line(self, host, pattern):
        self.assertEqual(host.ask("1 + 1"), 2)
        self.assertRegex(host.end(), rf"\Acpuprof: .*{pattern}.*\n\Z")

    def test_pprof_fetches_every_profile(self):
        expected = {"profile?seconds=1&hz=500": "Type: cpu.*deflate",
                    "wall?seconds=1": "Type: wall.* read\n|Type: wall.*_read",
                    "heap": "Type: inuse_space.*Py", "allocs": "Type: alloc_space.*Py",
                    "allocs?seconds=1": "Type: alloc_space.*Duration.*deflateInit",
                    "block": "Type: delay", "block?seconds=1": "Type: delay.*Duration",
                    "mutex": "Type: delay", "threads": "Type: threads.* 2 total",
                    "threadcreate": "Type: threadcreate.*PyThread_start_(new|joinable)_thread",
                    "goroutine": "Type: threads.*Py_RunMain",
                    "profile?seconds=601": "400.*from 1 to 600"}
        with Host(probes=True) as host, ThreadPoolExecutor(4) as pool:
            # Only a block far above the sampling rate is sure to be among those in use.
            host.ask("globals().update(kept=bytearray(32 << 20))")
            host.ask("begin_work()")
            for pattern, text in zip(expected.values(), pool.map(host.pprof, expected)):
                self.assertRegex(text, "(?s)" + pattern)
            self.assertRegex(host.get("heap?debug=1")[2], b"^heap profile: ")
            self.assertIn(b"Py_RunMain", host.get("goroutine?debug=2")[2])
            self.assertRegex(host.get("flame?kind=threads")[2], b"(?si)^<!doctype.*Py_RunMain")
            self.assertEqual(host.end(), "")

    def test_recent_gives_the_last_seconds_at_once_also_in_a_daemon(self):
        with Host() as host:
            status, _, text = host.get("recent")
            self.assertEqual(status, 501)
            self.assertIn(b"CPUPROFILE_LAST", text)
        with Host(CPUPROFILE_LAST="2s", CPUPROFILE_FREQUENCY="1000") as host:
            host.ask("begin_work()")
            self.eventually(lambda: b" in 2.00 s" in host.get("recent?debug=1")[2])
            self.assertRegex(host.pprof("recent?seconds=1"), "(?s)Duration: 1s.*deflate")
            self.assertIn("end_timestamp_ns", host.pprof("recent", "-raw"))
            self.assertNotIn("end_timestamp_ns", host.pprof("profile?seconds=1", "-raw"))
            daemon = host.ask("daemonize()")
            try:
                self.eventually(host.is_serving)
                self.eventually(lambda: host.get("recent")[0] == 200)
            finally:
                os.kill(daemon, 9)

    def test_a_delta_leaves_out_what_came_before(self):
        with Host() as host:
            host.ask("begin_work()")
            self.assertIn(b"PyThread_start", host.get("threadcreate?debug=1")[2])
            status, _, text = host.get("threadcreate?debug=1&seconds=1")
            self.assertEqual(status, 200)
            self.assertNotIn(b"PyThread_start", text)

    def test_the_cpu_route_follows_the_clock_variable(self):
        def clock_with(setting):
            with Host(CPUPROFILE_CLOCK=setting) as host:
                host.ask("begin_work()")
                text = host.pprof("profile?seconds=1&hz=1000", "-comments")
                return re.search("clock[:=] *([a-z]+)", text)[1]
        if clock_with("auto") != "perf":
            self.skipTest("the perf clock is not allowed")
        self.assertEqual(clock_with("timer"), "timer")
        self.assertEqual(clock_with("wall"), "perf")

    def test_the_call_and_the_server_answer_alike(self):
        with Host() as host:
            known = hex(host.ask("address_of('Py_RunMain')"))
            addresses = f"0x0+{known}+0x10+0xffffffffffffffff"
            names = f"num_symbols: 1\n{known} Py_RunMain\n".encode()
            for target, method, body, status, text in [
                    ("", "GET", b"", 200, b'href="flame?kind=heap"'),
                    ("cmdline", "GET", b"", 200, sys.executable.encode() + b"\0"),
                    ("symbol?" + addresses, "GET", b"", 200, names),
                    ("symbol", "POST", addresses.encode(), 200, names),
                    ("symbol", "POST", b"main", 400, b"in the form"),
                    ("heap", "GET", b"", 501, b"libcpuprof-heap.so"),
                    ("heap", "POST", b"", 405, b"use GET"),
                    ("wall?hz=1001", "GET", b"", 400, b"`hz`"),
                    ("x" * 9000, "GET", b"", 414, b"too long"),
                    ("../cmdline", "GET", b"", 404, b"no such")]:
                answer = host.get(target, method, body)
                self.assertEqual(answer[0], status, target)
                self.assertIn(text, answer[2])
                self.assertEqual(answer, host.ask(f"respond{method, ROOT + target, body}"))
            self.assertEqual(host.get("symbol", "POST", **{"Content-Length": "262145"})[0], 413)
            self.assertEqual(host.get("symbol", "POST", iter([b"+" * 262145]))[0], 413)
            self.assertIn(b"nanoseconds", gzip.decompress(
                host.ask(f"respond('GET', '{ROOT}profile?seconds=1')")[2]))

    def test_a_client_that_leaves_ends_its_profile(self):
        with Host() as host:
            host.ask("begin_work()")
            with host.connect(f"GET {ROOT}profile?seconds=600 HTTP/1.0\r\n\r\n"):
                self.eventually(host.is_sampling)
            self.eventually(lambda: not host.is_sampling())

    def test_the_calls_start_stop_and_refuse_past_the_limit(self):
        with Host("") as host, contextlib.ExitStack() as stack:
            host.port = host.ask("start('0')")
            self.assertEqual(host.ask("start('0')"), -errno.EBUSY)
            clients = [stack.enter_context(
                host.connect(f"GET {ROOT}profile?seconds=600 HTTP/1.0\r\n\r\n")) for _ in range(64)]
            self.eventually(lambda: host.get("")[0] == 503)
            self.assertEqual(host.ask("library.cpuprof_http_stop()"), 0)
            for client in clients:
                self.assertIn(b" 503 ", client.recv(100))
            self.assertEqual(host.status("Threads"), 1)
            self.assertEqual(host.ask("library.cpuprof_http_stop()"), -errno.ESRCH)

    def test_a_foreign_host_header_is_refused(self):
        with Host() as host:
            for name in "localhost:1", "LOCALHOST", "127.0.0.1:80", "[::1]", "[::1]:9":
                self.assertEqual(host.get("", Host=name)[0], 200, name)
            for name in "x.invalid", "localhost.invalid", "127.0.0.1.invalid:80", ":80", "[::]":
                self.assertEqual(host.get("", Host=name)[0], 403, name)

    def test_it_serves_on_ipv6_loopback(self):
        try:
            socket.create_server(("::1", 0), family=socket.AF_INET6).close()
        except OSError:
            self.skipTest("no IPv6")
        with Host("[::1]:{}") as host:
            self.assertTrue(host.is_serving())

    def test_only_the_whole_token_is_accepted(self):
        Path("token").write_text(TOKEN + "\n")
        with Host(CPUPROFILE_HTTP_TOKEN_FILE="token") as host:
            self.assertEqual(host.get("")[0], 401)
            for wrong in "", TOKEN[:-1], TOKEN + "x", TOKEN.upper(), TOKEN * 100:
                self.assertEqual(host.get("", Authorization="Bearer " + wrong)[0], 401)
            self.assertEqual(host.get("", Authorization="Bearer " + TOKEN)[0], 200)
        with Host(CPUPROFILE_HTTP_TOKEN_FILE="missing") as host:
            self.assertFalse(host.is_serving())
            self.assert_one_line(host, "token file")

    def test_a_port_in_use_gives_one_line(self):
        with Host() as first, Host(first.address) as second:
            self.assertEqual(second.ask("run_children()"), 0)
            self.assert_one_line(second, "in use")
            self.assertTrue(first.is_serving())

    def test_only_a_stale_socket_is_replaced(self):
        path = Path("socket")
        with Host("unix:socket") as host, Host("unix:socket") as second:
            self.assertEqual(path.stat().st_mode & 0o777, 0o600)
            self.assert_one_line(second, "in use")
            self.assertEqual(host.ask("run_children()"), 0)
            self.assertTrue(host.is_serving())
        for ending in Host.end, lambda host: (host.process.terminate(), host.process.wait()):
            with Host("unix:socket") as host:
                self.assertTrue(host.is_serving())
                ending(host)
                self.assertFalse(path.exists())
        path.write_text("precious")
        with Host("unix:socket") as host:
            self.assert_one_line(host, "in use")
        self.assertEqual(path.read_text(), "precious")

    def test_it_serves_through_children_exec_and_closed_descriptors(self):
        with Host() as host:
            self.assertEqual(host.ask("run_children()"), 0)
            host.ask("os.closerange(3, 1000)")
            self.assertTrue(host.is_serving())
            host.ask("os.execv(sys.executable, [sys.executable, *sys.argv, 'again'])")
            self.assertTrue(host.get("cmdline")[2].endswith(b"\0again"))
            self.assertEqual(host.end(), "")

    def test_a_daemon_takes_over(self):
        for way in "daemonize()", "library.daemon(1, 1) or os.getpid()":
            with Host() as host:
                self.assertNotEqual(host.ask(way), host.pid)
                host.process.wait()
                self.eventually(host.is_serving)
                self.assertEqual(host.end(), "")

    def test_it_serves_again_after_unshare(self):
        with Host() as host:
            if host.ask("library.unshare(0x10000000)") != 0:
                self.skipTest("no user namespaces")
            self.assertTrue(host.is_serving())

    def crowd(self, host):
        good = ["profile?seconds=1", "wall?seconds=1", "threads", "", "flame?seconds=1"] * 6
        bad = ["\0\xff\r\n\r\n", "GET\r\n\r\n", "GET / HTTP/9.9\r\n\r\n", "GET /debug/pp",
               "POST / HTTP/1.1\r\nContent-Length: -1\r\n\r\n", "GET /%zz%00 HTTP/1.0\r\n\r\n",
               "POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\nz\r\n", "",
               "POST / HTTP/1.1\r\nContent-Length: 9\r\n\r\n0x", "GET / HTTP/1.1\r\nA: " + "a" * 40000]
        with contextlib.ExitStack() as stack, ThreadPoolExecutor(len(good)) as pool:
            for text in bad * 2:
                stack.enter_context(host.connect(text))
            answers = pool.map(host.get, good)
            self.eventually(host.is_sampling)
            threads = host.status("Threads")
            self.assertEqual([answer[0] for answer in answers], [200] * len(good))
        return threads

    def test_fifty_clients_leave_the_host_steady(self):
        with Host() as host, host.connect("GET /") as trickle:
            host.ask("begin_work()")
            self.eventually(lambda: host.ask("len(rounds)") > 50)
            quiet, threads = host.ask("rounds[:]"), host.status("Threads")
            sizes_kb = []
            for _ in range(4):
                self.assertEqual(self.crowd(host), threads)
                self.eventually(host.is_serving)
                sizes_kb.append(host.status("RssAnon"))
            busy = host.ask("rounds[:]")[len(quiet):]
            ratio = statistics.median(busy) / statistics.median(quiet)
            print(f"CPU per round x{ratio:.2f}, memory {sizes_kb} KiB", file=sys.stderr)
            self.assertLess(ratio, 2)
            self.assertLess(sizes_kb[-1] - sizes_kb[1], 4096)
            with self.assertRaises(ConnectionError):
                for _ in range(300):
                    trickle.sendall(b"a")
                    time.sleep(0.1)
            self.assertEqual(host.end(), "")


result = unittest.main(exit=False).result
for test, reason in result.skipped:
    print(f"skipped: {test.id().split('.')[-1]}: {reason}")
if not result.wasSuccessful():
    sys.exit(1)
sys.exit(77 if len(result.skipped) == result.testsRun else 0)
