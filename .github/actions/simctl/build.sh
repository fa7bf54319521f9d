#!/usr/bin/env bash
# Builds simctl from the action's own checkout, so that the two are always one version.
set -euo pipefail

cd "$GITHUB_ACTION_PATH/../../.."
GOGC=${GOGC:-400} go build -ldflags='-s -w' -o "$RUNNER_TEMP/simctl-bin/simctl" ./cmd/simctl
echo "$RUNNER_TEMP/simctl-bin" >>"$GITHUB_PATH"

key=$({ go env GOVERSION GOOS GOARCH && cat fixtures/pins/* fixtures/apiserver/* fixtures/controllers/* fixtures/providers/*.yaml; } | shasum -a 256 | cut -c1-16)
{
  echo "key=$key"
  echo "cache=${SIMCTL_CACHE:-$RUNNER_TEMP/simctl-cache}"
  echo "artifacts=$(mktemp -d "$RUNNER_TEMP/simctl-artifacts-XXXXXX")"
} >>"$GITHUB_OUTPUT"
