#!/bin/bash
# The HDFS mini-cluster.
. "$(dirname "$0")/lib.inc"
install_jars hadoop
