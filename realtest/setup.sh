#!/usr/bin/env bash
# Installs the servers and engines that `make test-real` needs, by running setup.d/*.sh side by side.
# Each of those does nothing when its pinned version is already there.
#
#   setup.sh [NAME...]    only setup.d/NAME.sh
set -euo pipefail
shopt -s nullglob
cd "$(dirname "$0")/setup.d"
export DAYCLOSE_CACHE=${DAYCLOSE_CACHE:-$HOME/.cache/dayclose}
mkdir -p "$DAYCLOSE_CACHE"

scripts=(*.sh)
[ $# -eq 0 ] || scripts=("${@/%/.sh}")
logs=$(mktemp -d)
trap 'rm -rf "$logs"' EXIT

pids=()
for script in "${scripts[@]}"; do
  bash "$PWD/$script" >"$logs/$script" 2>&1 </dev/null &
  pids+=($!)
done

status=0
for i in "${!pids[@]}"; do
  if ! wait "${pids[i]}"; then
    echo "realtest/setup.d/${scripts[i]} failed:" >&2
    cat "$logs/${scripts[i]}" >&2
    status=1
  fi
done
exit $status
