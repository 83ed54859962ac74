#!/usr/bin/env bash
# Files that an earlier version wrote still read, and ours fit the schema in speedscope's package.
set -euo pipefail

total() { "$BUILDDIR/cpuprof" top --json "$@" | grep -oE '"total": *[0-9]+' | sed -n '1s/.*[ :]//p'; }

fixtures=$SRCDIR/tests/fixtures
for name in cpu.folded cpu.speedscope.json cpu.firefox.json; do
  [[ $(total "$fixtures/$name") == "$(total "$fixtures/cpu.prof")" ]]
done
# A .cpuprofile holds whole microseconds.
# The other kinds of the first release. The totals are what Google's pprof reads.
for expected in heap.prof=1000 heap.text=1000 block.prof=20923745 threadcreate.prof=1 \
  threads.prof=1 legacy-cpu.prof=130000000; do
  [[ $(total "$fixtures/${expected%=*}") == "${expected#*=}" ]]
done
total_ns=$(total "$fixtures/cpu.prof")
[[ $(total --type wall "$fixtures/cpu.cpuprofile") == "$((total_ns / 1000 * 1000))" ]]

export NODE_PATH=$SRCDIR/build/node/node_modules:${NODE_PATH:-}
node -e 'require.resolve("ajv"); require.resolve("speedscope/package.json")' || exit 77
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
for name in cpu.prof wall.prof cpu.cpuprofile; do
  "$BUILDDIR/cpuprof" convert "$fixtures/$name" -o "$folder/out.speedscope.json"
  node - "$folder/out.speedscope.json" <<'SCRIPT'
const assert = require("assert");
const Ajv = require("ajv");
const fits = new Ajv({strict: false}).compile(require("speedscope/dist/release/file-format-schema.json"));
const file = require(process.argv[2]);
assert(fits(file), JSON.stringify(fits.errors));
file.profiles[0].unit = "furlongs";
assert(!fits(file), "the schema accepts anything");
SCRIPT
done
