#!/bin/bash
# Debezium's embedded engine.
. "$(dirname "$0")/lib.inc"
install_jars debezium
