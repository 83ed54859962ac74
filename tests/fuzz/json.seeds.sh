#!/usr/bin/env bash
# Writes the first inputs into the working folder.
set -euo pipefail

cp "$SRCDIR"/tests/fixtures/cpu.{cpuprofile,speedscope.json,firefox.json} .
echo '{"head":{"id":1,"functionName":"f","children":[]},"samples":[1],"timestamps":[2]}' >nested
echo '{"shared":{"frames":[{"name":"f"}]},"profiles":[{"unit":"seconds","events":
[{"type":"O","frame":0,"at":0.5},{"type":"C","frame":0,"at":2}]}]}' >evented
echo '[{"name":"thread_name","ph":"M","args":{"name":"t"}},{"name":"Profile","id":"1","args":{"data":
{"startTime":1}}},{"name":"ProfileChunk","id":"1","args":{"data":{"timeDeltas":[1],"cpuProfile":
{"nodes":[{"id":1,"callFrame":{"functionName":"f"}}],"samples":[1]}}}},' >trace
echo '{"meta":{"preprocessedProfileVersion":49,"startTime":5},"threads":[{"name":"t","pid":"1","tid":"2",
"stringArray":["f"],"funcTable":{"name":[0]},"frameTable":{"func":[0]},"stackTable":{"prefix":[null,0],
"frame":[0,0]},"samples":{"stack":[1,null],"timeDeltas":[0.5,1]},"markers":{"name":[0],"phase":[1],
"startTime":[0],"endTime":[2]}}]}' >processed
