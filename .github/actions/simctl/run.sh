#!/usr/bin/env bash
# Runs simctl with the action's inputs, which arrive in the environment and are never evaluated.
set -euo pipefail

read -ra args <<<"${INPUT_COMMAND//$'\n'/ }"
if [[ ${#args[@]} -eq 0 ]]; then
  echo "the command input is empty; try: run suite pr" >&2
  exit 2
fi
while read -r provider; do
  if [[ -n $provider ]]; then
    args+=("--provider=$provider")
  fi
done <<<"$INPUT_PROVIDER"
if [[ -n $INPUT_LABEL_FILTER ]]; then
  args+=("--label-filter=$INPUT_LABEL_FILTER")
fi

if [[ $INPUT_DOWNLOAD == true ]]; then
  simctl setup --download etcd kube-apiserver
fi

code=0
simctl "${args[@]}" --artifacts="$ARTIFACTS" || code=$?
echo "exit-code=$code" >>"$GITHUB_OUTPUT"

if [[ -f $ARTIFACTS/summary.md ]]; then
  cat "$ARTIFACTS/summary.md"
else
  echo "## simctl exited with $code; see the job's log"
fi >>"$GITHUB_STEP_SUMMARY"
exit "$code"
