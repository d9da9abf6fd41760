#!/bin/bash
# Chromium, for the report pages. Debian keeps only its current version, so this one is not pinned.
set -euo pipefail
command -v "${DAYCLOSE_CHROMIUM:-chromium}" >/dev/null && exit
as_root=()
[ "$(id -u)" = 0 ] || as_root=(sudo)
"${as_root[@]}" apt-get update -q
"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -q -y -o DPkg::Lock::Timeout=300 --no-install-recommends chromium fonts-liberation
