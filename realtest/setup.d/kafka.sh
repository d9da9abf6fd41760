#!/bin/bash
# The Kafka broker.
. "$(dirname "$0")/lib.inc"
install_jars kafka
