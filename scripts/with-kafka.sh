#!/usr/bin/env bash
# Runs a command with a fresh Apache Kafka that the integration tests use, and
# may kill and restart.
#
# usage: scripts/with-kafka.sh COMMAND [ARGUMENT...]
set -euo pipefail

kafka=$(cd "$(dirname "$0")" && pwd)/kafka.sh
dir=$(mktemp -d)
trap '"$kafka" kill "$dir"; rm -rf "$dir"' EXIT

SHOAL_TEST_BROKERS=$("$kafka" start "$dir" "${KAFKA_PORT:-19092}")
SHOAL_TEST_BROKERS=$SHOAL_TEST_BROKERS SHOAL_TEST_KAFKA_DIR=$dir "$@"
