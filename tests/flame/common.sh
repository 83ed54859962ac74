# shellcheck shell=bash
# Finds Chromium, or takes $CHROMIUM, and enters a folder that is removed at the end.
set -euo pipefail

CHROMIUM=${CHROMIUM:-$(command -v chromium chromium-browser | head -n 1)} || true
if [[ -z $CHROMIUM ]] || ! command -v node >/dev/null; then
  echo "skipped: this needs Chromium and Node.js"
  exit 77
fi
export CHROMIUM

folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"
