#!/bin/bash
# Spark, whose Python package also holds Hive 2.3's SerDes.
. "$(dirname "$0")/lib.inc"
pin=pyspark==4.3.0 dir=$cache/spark
[ "$(cat "$dir/stamp" 2>/dev/null)" = "$pin" ] && exit
rm -rf "$dir"
python3 -m venv "$dir"
"$dir/bin/pip" install --quiet --disable-pip-version-check --no-compile "$pin"
echo "$pin" >"$dir/stamp"
