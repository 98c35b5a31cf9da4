#!/usr/bin/env bash
# Runs every Go fuzz target whose name matches, one after another.
#
# usage: scripts/fuzz.sh [TIME [PATTERN]]      1m, and all targets, by default
set -euo pipefail
cd "$(dirname "$0")/.."

git grep --untracked -oE '^func Fuzz\w+' -- '*_test.go' | grep -E "${2:-.}" |
	while IFS=': ' read -r file _ target; do
		echo "== $target in $(dirname "$file")"
		go test "./$(dirname "$file")" -run '^$' -fuzz "^$target\$" -fuzztime "${1:-1m}" -parallel 1 </dev/null | tail -n 12
	done
