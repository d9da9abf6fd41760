#!/bin/bash
# Sqoop 1.
. "$(dirname "$0")/lib.inc"
install_jars sqoop
