"""A strict stand-in for Pyroscope's /ingest, on loopback.

It writes its port to the file `port`, and a line of JSON for each request to `requests`. A request
that breaks the contract gets the server's refusal, and a "fault" in its line. The first requests
get the replies of --script: a status, STATUS:RETRY_AFTER, `stall` or `drop`. The rest get --then.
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


def read_profile(body):
    plain = gzip.decompress(body) if body[:2] == b"\x1f\x8b" else body
    demand(len(plain) <= 4 << 20, 413, "over 4 MiB")
    profile = message(plain)
    strings = [text.decode() for text in profile[6]]
    types = [strings[message(item)[1][0]] for item in profile[1]]
    demand(strings[0] == "" and not any("-" in name for name in types), 422, "types or strings")
    demand(-600 <= time.time() - profile[9][0] / 1e9 <= 3600, 422, "time")
    demand(0 < len(profile[2]) <= 16000, 422, "number of samples")
    locations = {message(item)[1][0] for item in profile[4]}
    totals, keys, depth = [0] * len(types), set(), 0
    for sample in map(message, profile[2]):
        stack, values = numbers(sample.get(1, [])), numbers(sample[2])
        demand(len(values) == len(types) and locations.issuperset(stack), 422, "sample")
        totals = [a + b for a, b in zip(totals, values)]
        depth = max(depth, len(stack))
        keys.update(strings[message(label)[1][0]] for label in sample.get(3, []))
    demand(depth <= 1000, 422, "a stack that would be cut")
    demand(all(re.fullmatch(LABEL_NAME, key) for key in keys), 422, "label name")
    return {"totals": dict(zip(types, totals)), "depth": depth, "keys": sorted(keys),
            "time_ns": profile[9][0], "functions": [s for s in strings if s.startswith("burn_")]}


def read_query(path):
    demand(re.fullmatch(r"/ingest\?[A-Za-z0-9_.%&=-]+", path), 400, "path or encoding")
    query = dict(urllib.parse.parse_qsl(path.split("?")[1], strict_parsing=True, errors="strict"))
    demand(query["format"] == "pprof", 400, "format")
    demand(len(query["from"]) in (10, 13, 16, 19), 400, "unit of time")
    demand(int(query["from"]) <= int(query["until"]), 400, "interval")
    label = LABEL_NAME + "=[^,={}]+"
    demand(re.fullmatch(r"[A-Za-z0-9_./-]+\{(%s(,%s)*)?\}" % (label, label), query["name"]),
           400, "name")
    return {"name": query["name"]}


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        entry = {"at": time.monotonic(), "tenant": self.headers["X-Scope-OrgID"],
                 "authorization": self.headers["Authorization"]}
        with lock:
            reply = options.script.pop(0) if options.script else options.then
            try:
                entry.update(read_query(self.path), **read_profile(body))
                demand(b"s3cret" not in gzip.decompress(body), 422, "a secret in the profile")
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
            self.answer(*reply.split(":"))

    do_GET = do_CONNECT = do_POST

    def answer(self, status, retry_after=None):
        echo = str(self.headers).encode()
        self.send_response(int(status))
        if retry_after:
            self.send_header("Retry-After", retry_after)
        self.send_header("Location", "/elsewhere")
        self.send_header("Content-Length", str(len(echo)))
        self.end_headers()
        self.wfile.write(echo)

    def log_message(self, *_):
        pass


parser = argparse.ArgumentParser()
parser.add_argument("--port", type=int, default=0)
parser.add_argument("--script", nargs="*", default=[])
parser.add_argument("--then", default="200")
parser.add_argument("--tls", nargs=2, metavar=("CERTIFICATE", "KEY"))
options = parser.parse_args()
lock, log = threading.Lock(), open("requests", "a", encoding="utf-8")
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
