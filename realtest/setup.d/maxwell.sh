#!/bin/bash
# Maxwell's daemon.
. "$(dirname "$0")/lib.inc"
install_jars maxwell
