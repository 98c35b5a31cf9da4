#!/usr/bin/env bash
# Runs docker-compose.yml end to end: builds the image, starts three workers,
# sends edges, kills two workers, and checks that each edge was counted once.
# It uses the file's ports, under a project name of its own, and cleans up.
set -euo pipefail
cd "$(dirname "$0")/.."

compose() { docker compose --project-name shoal-smoke "$@"; }
shoal() { compose exec -T shoal shoal "$@"; }

clean_up() {
	(($? == 0)) || compose logs --tail 30 >&2
	compose down --volumes
}
trap clean_up EXIT

edges=50000
send() { shoal generate --edges $edges --seed "$1" | shoal send -; }

await_retained() {
	local status
	for _ in {1..180}; do
		status=$(shoal status --json) || true
		[[ $status == *'"lag":0'[,\}]* && $status == *"\"retained\":$1"[,\}]* ]] && return
		sleep 1
	done
	echo "smoke: wanted $1 retained edges and no lag, got $status" >&2
	exit 1
}

compose up --build --detach --wait --scale worker=2
curl --fail --silent --show-error --output /dev/null http://127.0.0.1:8080/readyz
send 1
await_retained $edges
compose kill worker
send 2
await_retained $((2 * edges))
members=$(shoal export | wc -l)
((members > 0))
echo "smoke: passed, with $members vertices in clusters"
