#!/usr/bin/env bash
# Builds simctl and runs it with the arguments given. Unlike go run, it says what it is doing from the
# start, and fetches the components' modules while simctl compiles.
set -euo pipefail
cd "$(dirname "$0")/.."

if ! command -v go >/dev/null; then
  echo "simctl is built with Go; install it and put it on PATH" >&2
  exit 3
fi
echo "Building simctl. The first time takes minutes; later ones take a second."

log=$(mktemp)
finish() {
  local jobs
  jobs=$(jobs -p)
  # shellcheck disable=SC2086 # One word for each job.
  kill $jobs 2>/dev/null || true
  wait 2>/dev/null
  # What is neither a module nor a package is an error.
  grep ' ' "$log" | grep -v '^go: downloading ' >&2 || true
  rm -f "$log"
}
trap finish EXIT

while sleep 10 >/dev/null 2>&1; do
  awk -v seconds=$SECONDS '/^go: downloading /{m++} !/ /{p++} END{printf "building simctl: %d modules fetched, %d packages compiled (%ds)\n", m, p, seconds}' "$log"
done &

if [[ ! -e bin/simctl ]]; then
  packages=$(go list -deps ./cmd/simctl 2>>"$log" | wc -l)
  echo "building simctl: it has $((packages)) packages, most of which the components use too"
  for pin in kubernetes etcd capi capv; do
    # simctl fetches whatever these have not, and reports what cannot be had.
    GOWORK=off go list -modfile="fixtures/pins/$pin.mod" -deps tool >/dev/null 2>&1 &
  done
fi
GOGC=${GOGC:-400} go build -v -ldflags='-s -w' -o bin/simctl ./cmd/simctl 2>>"$log"

finish
trap - EXIT
echo "bin/simctl $*"
exec bin/simctl "$@"
