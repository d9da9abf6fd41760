#!/usr/bin/env bash
# Installs one of the Makefile's pinned tools into a folder.
#
#   install-tool.sh golangci-lint VERSION DIR
#   install-tool.sh venv REQUIREMENTS DIR
set -euo pipefail
tool=$1 pin=$2 dir=$3

# Several checkouts share one cache.
mkdir -p "$(dirname "$dir")"
if command -v flock >/dev/null; then
  exec 9>"$dir.lock"
  flock 9
fi
[ -e "$dir/installed" ] && exit 0
rm -rf "$dir"

case $tool in
  golangci-lint)
    # It must be built with a Go as new as the code that it checks.
    GOBIN="$dir/bin" go install "github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$pin"
    ;;
  venv)
    python3 -m venv "$dir"
    "$dir/bin/pip" install --quiet --disable-pip-version-check --no-compile -r "$pin"
    ;;
  *)
    echo "install-tool.sh: unknown tool $tool" >&2
    exit 2
    ;;
esac
touch "$dir/installed"
