#!/usr/bin/env bash
# Runs a command with a fresh Apache Kafka that the integration tests use, and
# may kill and restart. It heeds the variables of kafka.sh, and KAFKA_SETTINGS
# may hold broker settings as KEY=VALUE, with spaces between them.
#
# usage: scripts/with-kafka.sh COMMAND [ARGUMENT...]
set -euo pipefail

kafka=$(cd "$(dirname "$0")" && pwd)/kafka.sh
dir=$(mktemp -d)
trap '"$kafka" kill "$dir"; rm -rf "$dir"' EXIT

read -ra settings <<<"${KAFKA_SETTINGS:-}"
SHOAL_TEST_BROKERS=$("$kafka" start "$dir" "${KAFKA_PORT:-19092}" "${settings[@]}")
unset KAFKA_BROKERS # a test that starts a Kafka of its own wants one broker
SHOAL_TEST_BROKERS=$SHOAL_TEST_BROKERS SHOAL_TEST_KAFKA_DIR=$dir "$@"
