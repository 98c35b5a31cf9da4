#!/usr/bin/env bash
# Runs every Go fuzz target whose name matches, one after another.
#
# usage: scripts/fuzz.sh [TIME [PATTERN]]      1m, and all targets, by default
set -euo pipefail
cd "$(dirname "$0")/.."

# A limit of 1 GiB makes a large allocation a crash, which the fuzzer reports.
limited="sh -c 'ulimit -d 1048576; exec \"\$@\"' sh"

git grep --untracked -oE '^func Fuzz\w+' -- '*_test.go' | grep -E "${2:-.}" |
	while IFS=': ' read -r file _ target; do
		echo "== $target in $(dirname "$file")"
		# By default, shrinking one new input may take the whole minute.
		go test "./$(dirname "$file")" -exec "$limited" -run '^$' -parallel 1 \
			-fuzz "^$target\$" -fuzztime "${1:-1m}" -fuzzminimizetime 20x </dev/null | tail -n 12
	done
