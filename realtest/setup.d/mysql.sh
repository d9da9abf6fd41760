#!/bin/bash
# The MySQL server.
. "$(dirname "$0")/lib.inc"
install_conda mysql mysql-server=8.0.33
