#!/bin/bash
# Canal's parser.
. "$(dirname "$0")/lib.inc"
install_jars canal
