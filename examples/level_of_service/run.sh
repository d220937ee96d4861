#!/bin/bash
# Runs the camera and the viewer over a link of 100 Mbit/s that falls to 10 Mbit/s for a while.
# Usage: run.sh [BUILD_FOLDER [SECONDS_A_PHASE [RULES.sql]]]
set -euo pipefail
here=$(dirname "$0")
build=${1:-build}
phase=${2:-5}
rules=${3:-$here/rules.sql}

exec {camera}< <(exec "$build/examples/level_of_service_camera" $((3 * phase)))
camera_pid=$!
coproc link { read -r -u "$camera" target && exec "$build/bench/link/dquob_link" "$target" mbit=100 delay_ms=5; }
trap 'kill "$camera_pid" 2>/dev/null || true' EXIT
read -r -u "${link[0]}" endpoint

"$build/examples/level_of_service_viewer" "$endpoint" "$rules" &
viewer_pid=$!
for mbit in 10 100; do
  sleep "$phase"
  echo "mbit=$mbit" >&"${link[1]}"
  echo "the link now carries $mbit Mbit/s"
done
wait "$viewer_pid"
