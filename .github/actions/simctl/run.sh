#!/usr/bin/env bash
# Runs simctl with the action's inputs, which arrive in the environment and are never evaluated.
set -euo pipefail

read -ra args <<<"${INPUT_COMMAND//$'\n'/ }"
if [[ ${#args[@]} -eq 0 && -e .simctl.yaml ]]; then
  args=(run)
elif [[ ${#args[@]} -eq 0 ]]; then
  args=(run suite pr)
fi
if [[ -n $INPUT_BASE ]]; then
  args+=("--base=$INPUT_BASE")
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
log=$(mktemp "$RUNNER_TEMP/simctl-log-XXXXXX")
# The commands that write reports take their folder from $ARTIFACTS.
simctl "${args[@]}" 2>&1 | tee "$log" || code=$?
echo "exit-code=$code" >>"$GITHUB_OUTPUT"
# A key is saved only once, so only after a command that has built all that it needs. A checkout that does not compile
# gives exit code 1 and ends the other builds, and then no environment starts.
if [[ ${args[0]} == setup && $code == 0 ]] || grep -q '^environment .* is ready' "$log"; then
  echo "built=true" >>"$GITHUB_OUTPUT"
fi

if [[ -f $ARTIFACTS/summary.md ]]; then
  cat "$ARTIFACTS/summary.md"
else
  # explore and bad input leave no summary. Indented, their output stays text.
  printf '## simctl exited with %s\n\n' "$code"
  tail -n 60 "$log" | tr -d '\r' | sed 's/^/    /'
fi >>"$GITHUB_STEP_SUMMARY"
exit "$code"
