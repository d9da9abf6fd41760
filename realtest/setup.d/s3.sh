#!/bin/bash
# MinIO, the S3 server.
. "$(dirname "$0")/lib.inc"
install_conda minio minio-server=2025.01.20.14.49.07
