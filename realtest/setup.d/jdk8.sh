#!/bin/bash
# The JVM for Sqoop, Maxwell, Canal and HBase.
. "$(dirname "$0")/lib.inc"
install_conda jdk8 openjdk=8.0.412
