#!/usr/bin/env bash
# Writes the first inputs into the working folder.
set -euo pipefail

cp "$SRCDIR"/tests/fixtures/cpu.{cpuprofile,speedscope.json} .
echo '{"head":{"id":1,"functionName":"f","children":[]},"samples":[1],"timestamps":[2]}' >nested
echo '{"shared":{"frames":[{"name":"f"}]},"profiles":[{"unit":"seconds","events":
[{"type":"O","frame":0,"at":0.5},{"type":"C","frame":0,"at":2}]}]}' >evented
