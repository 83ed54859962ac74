"""A strict stand-in for Pyroscope's /ingest, on loopback.

It writes its port to the file `port`, and a line of JSON for each request to `requests`. A request
that breaks the contract gets the server's refusal, and a "fault" in its line. The first requests
get the replies of --script: a status, STATUS:RETRY_AFTER, `stall` or `drop`. The rest get --then.
A status may end in /BODY, which is a key of BODIES. Other bodies repeat the request's headers.

The limits are the server's defaults. What it would take but then lose, or file under a type that
its pages do not know, is a fault too.
"""
import argparse
import gzip
import http.server
import json
import os
import re
import ssl
import threading
import time
import urllib.parse

LABEL_NAME = r"[A-Za-z_][A-Za-z0-9_.]*"
BURST_BYTES = 2 << 20
PUSHING = "pushing IngestInput-pprof failed "
RATE = "resource_exhausted: push rate limit (4.0 MiB) exceeded while adding 1.0 MiB"


def error_body(text):
    return json.dumps({"code": "unknown", "message": text}).encode() + b"\n"


BODIES = {
    "away": error_body(PUSHING + "at least 1 live replicas required, could only find 0"),
    "rate": error_body(PUSHING + RATE),
    "labels": error_body(PUSHING + "invalid_argument: profile series '{state=\"unavailable\", a=\""
                         + 3000 * "x" + "\"}' has 31 label names; limit 30"),
    "escaped": error_body("a\x1b[2Jb\r\nc <d>"),
    "raw": b"a\x1b]0;b\x07\x00c\xc2\x9bd\x9be\xe2\x80\xaef \xc3\xa9\n" + 200000 * b" ",
    "page": b"<html><body>Not today</body></html>",
}


class Refusal(Exception):
    pass


def demand(condition, status, fault):
    if not condition:
        raise Refusal(status, fault)


def varint(data, at):
    value = shift = 0
    while True:
        value |= (data[at] & 127) << shift
        shift, at = shift + 7, at + 1
        if data[at - 1] < 128:
            return value, at


def message(data):
    fields, at = {}, 0
    while at < len(data):
        key, at = varint(data, at)
        value, at = varint(data, at)
        demand(key & 7 in (0, 2), 422, "wire type")
        if key & 7 == 2:
            value, at = data[at:at + value], at + value
        fields.setdefault(key >> 3, []).append(value)
    return fields


def numbers(chunks):
    data, at, found = b"".join(chunks), 0, []
    while at < len(data):
        value, at = varint(data, at)
        found.append(value)
    return found


def series_of(labels, sample_labels):
    """The labels under which the server files a sample. By default it discards the session id."""
    names = [name.replace(".", "_") for name, _ in labels + sample_labels]
    demand(len(names) < 30, 422, "too many labels")
    demand(len(names) == len(set(names)), 422, "duplicate label name")
    demand(not any(name.startswith("__") for name, _ in sample_labels), 422, "reserved label name")
    for name, value in labels + sample_labels:
        demand(re.fullmatch(LABEL_NAME, name) and len(name) <= 1024, 422, "label name")
        demand(len(value.encode()) <= 2048, 422, "label value too long")
    return frozenset(pair for pair in labels + sample_labels if pair[0] != "__session_id__")


def read_profile(body, labels):
    """Returns what to log, and each series with the millisecond that it would take."""
    plain = gzip.decompress(body) if body[:2] == b"\x1f\x8b" else body
    size = len(plain) + sum(len((name + value).encode()) for name, value in labels)
    demand(size <= BURST_BYTES, 429, RATE)
    profile = message(plain)
    strings = [text.decode() for text in profile[6]]
    types = [strings[message(item)[1][0]] for item in profile[1]]
    demand(strings[0] == "" and not any("-" in name for name in types), 422, "types or strings")
    demand(-600 <= time.time() - profile[9][0] / 1e9 <= 3600, 422, "time")
    demand(0 < len(profile[2]) <= 16000, 422, "number of samples")
    period = [strings[ids[0]] for item in profile.get(11, []) for ids in message(item).values()]
    demand("delay" not in types or period == ["contentions", "count"], 422, "unknown blocking type")
    locations = {message(item)[1][0] for item in profile[4]}
    totals, label_sets, depth = [0] * len(types), set(), 0
    for sample in map(message, profile[2]):
        stack, values = numbers(sample.get(1, [])), numbers(sample[2])
        demand(len(values) == len(types) and locations.issuperset(stack), 422, "sample")
        totals = [a + b for a, b in zip(totals, values)]
        depth = max(depth, len(stack))
        demand(len(sample.get(3, [])) <= 100, 422, "too many labels on a sample")
        label_sets.add(tuple((strings[label[1][0]], strings[label[2][0]])
                             for label in map(message, sample.get(3, [])) if 2 in label))
    demand(depth <= 1000, 422, "a stack that would be cut")
    slots = {(series_of(labels, list(pairs)), tuple(types), profile[9][0] // 10**6)
             for pairs in label_sets}
    return {"totals": dict(zip(types, totals)), "depth": depth, "size": size,
            "keys": sorted({name for pairs in label_sets for name, _ in pairs}),
            "time_ns": profile[9][0],
            "functions": [s for s in strings if s.startswith("burn_")]}, slots


def read_query(path):
    """Returns what to log, with the identity apart from the name, and the series' labels."""
    demand(re.fullmatch(r"/ingest\?[A-Za-z0-9_.%&=-]+", path), 400, "path or encoding")
    query = dict(urllib.parse.parse_qsl(path.split("?")[1], strict_parsing=True, errors="strict"))
    demand(query["format"] == "pprof", 400, "format")
    demand(len(query["from"]) in (10, 13, 16, 19), 400, "unit of time")
    demand(int(query["from"]) <= int(query["until"]), 400, "interval")
    label = LABEL_NAME + "=[^,={}]+"
    name = re.fullmatch(r"([A-Za-z0-9_./-]+)\{(%s(,%s)*)?\}" % (label, label), query["name"])
    demand(name, 400, "name")
    labels = [tuple(pair.split("=")) for pair in (name[2] or "").split(",") if pair]
    identity = {"session": dict(labels).get("__session_id__"),
                "process": dict(labels).get("cpuprof_process")}
    demand(re.fullmatch("[0-9a-f]{16}", identity["session"] or 16 * "0"), 400, "session id")
    given = ["=".join(pair) for pair in labels
             if pair[0] not in ("__session_id__", "cpuprof_process")]
    added = [("__name__", "any"), ("__delta__", "false"), ("service_name", name[1]),
             ("pyroscope_spy", query["spyName"])]
    return {"name": "%s{%s}" % (name[1], ",".join(given)), **identity}, labels + added


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        entry = {"at": time.monotonic(), "tenant": self.headers["X-Scope-OrgID"],
                 "authorization": self.headers["Authorization"]}
        with lock:
            reply = options.script.pop(0) if options.script else options.then
            try:
                named, labels = read_query(self.path)
                found, slots = read_profile(body, labels)
                entry.update(named, **found)
                demand(b"s3cret" not in gzip.decompress(body), 422, "a secret in the profile")
                demand(taken_slots.isdisjoint(slots), 200, "it would be dropped as a duplicate")
                if options.stuck and not stuck_bodies:
                    stuck_bodies.add(body)
                if found["size"] > options.burst or body in stuck_bodies:
                    reply = "429/rate"
                if reply == "200":
                    taken_slots.update(slots)
            except Refusal as refusal:
                reply, entry["fault"] = str(refusal.args[0]), refusal.args[1]
            except (LookupError, ValueError, OSError) as error:
                reply, entry["fault"] = "422", repr(error)
            print(json.dumps({**entry, "reply": reply}), file=log, flush=True)
        if reply == "stall":
            time.sleep(60)
        if reply in ("stall", "drop"):
            self.close_connection = True
        else:
            status, _, body_name = reply.partition("/")
            text = error_body(entry["fault"]) if "fault" in entry else str(self.headers).encode()
            self.answer(BODIES[body_name] if body_name else text, *status.split(":"))

    do_GET = do_CONNECT = do_POST

    def answer(self, body, status, retry_after=None):
        self.send_response(int(status))
        if retry_after:
            self.send_header("Retry-After", retry_after)
        self.send_header("Location", "/elsewhere")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


parser = argparse.ArgumentParser()
parser.add_argument("--port", type=int, default=0)
parser.add_argument("--script", nargs="*", default=[])
parser.add_argument("--then", default="200")
parser.add_argument("--burst", type=int, default=BURST_BYTES, help="a lower limit, and no fault")
parser.add_argument("--stuck", action="store_true", help="the first profile gets 429 for ever")
parser.add_argument("--tls", nargs=2, metavar=("CERTIFICATE", "KEY"))
options = parser.parse_args()
lock, log = threading.Lock(), open("requests", "a", encoding="utf-8")
taken_slots, stuck_bodies = set(), set()
Handler.disable_nagle_algorithm = True
server = http.server.ThreadingHTTPServer(("127.0.0.1", options.port), Handler)
if options.tls:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(*options.tls)
    server.socket = context.wrap_socket(server.socket, server_side=True)
with open("port.new", "w", encoding="utf-8") as file:
    print(server.server_address[1], file=file)
os.rename("port.new", "port")
server.serve_forever()
