#!/bin/bash
# A standalone HBase.
. "$(dirname "$0")/lib.inc"
install_jars hbase
