#!/usr/bin/env bash
# Writes the first inputs into the working folder.
set -euo pipefail

cp "$SRCDIR"/tests/fixtures/cpu.{cpuprofile,speedscope.json} .
echo '{"head":{"id":1,"functionName":"f","children":[]},"samples":[1],"timestamps":[2]}' >nested
echo '{"shared":{"frames":[{"name":"f"}]},"profiles":[{"unit":"seconds","events":
[{"type":"O","frame":0,"at":0.5},{"type":"C","frame":0,"at":2}]}]}' >evented
echo '[{"name":"thread_name","ph":"M","args":{"name":"t"}},{"name":"Profile","id":"1","args":{"data":
{"startTime":1}}},{"name":"ProfileChunk","id":"1","args":{"data":{"timeDeltas":[1],"cpuProfile":
{"nodes":[{"id":1,"callFrame":{"functionName":"f"}}],"samples":[1]}}}},' >trace
