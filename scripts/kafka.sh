#!/usr/bin/env bash
# Runs a single Apache Kafka node on loopback. Needs Java 17 or later and Maven.
set -euo pipefail

usage() {
	cat >&2 <<-'END'
		usage: scripts/kafka.sh start DIR [PORT [KEY=VALUE...]]
		       scripts/kafka.sh stop|kill|restart DIR
		       scripts/kafka.sh fetch

		start    Serves 127.0.0.1:PORT (9092) from DIR, and prints that address once ready.
		         The controller takes PORT+1. KEY=VALUE overrides a broker setting.
		         Without PORT, a DIR that was used before keeps its settings.
		stop     Shuts the broker down cleanly.
		kill     Ends it with SIGKILL.
		restart  Stops it if it runs, and starts it on the same data.
		fetch    Only downloads Kafka, to $SHOAL_KAFKA_HOME or the user's cache.
	END
	exit 2
}

version=4.4.0
libs=${SHOAL_KAFKA_HOME:-${XDG_CACHE_HOME:-$HOME/.cache}/shoal}/kafka-$version

# fetch copies the POM last, to show that all of its jars are there.
fetch() {
	local pom
	pom=$(dirname "$0")/kafka-pom.xml
	cmp -s "$pom" "$libs/pom.xml" && return
	mvn --batch-mode --quiet --file "$pom" \
		-Dkafka.version=$version -DoutputDirectory="$libs" dependency:copy-dependencies >&2
	cp "$pom" "$libs/pom.xml"
}

jvm=(java -Xms256m "-Xmx${KAFKA_HEAP:-1g}" -XX:+UseParallelGC -cp "$libs/*"
	-Dorg.slf4j.simpleLogger.showDateTime=true -Dorg.slf4j.simpleLogger.dateTimeFormat=HH:mm:ss.SSS)

configure() {
	local port=$1
	shift
	cat >"$dir/server.properties" <<-END
		process.roles=broker,controller
		node.id=1
		controller.quorum.voters=1@127.0.0.1:$((port + 1))
		controller.listener.names=CONTROLLER
		listeners=PLAINTEXT://127.0.0.1:$port,CONTROLLER://127.0.0.1:$((port + 1))
		advertised.listeners=PLAINTEXT://127.0.0.1:$port
		log.dirs=$dir/data
		auto.create.topics.enable=false
		offsets.topic.replication.factor=1
		offsets.topic.num.partitions=3
		transaction.state.log.replication.factor=1
		transaction.state.log.min.isr=1
		transaction.state.log.num.partitions=3
		group.initial.rebalance.delay.ms=0
		group.min.session.timeout.ms=500
		# A killed broker cannot register again until its old session has run out.
		broker.session.timeout.ms=3000
		broker.heartbeat.interval.ms=500
		# Retention and compaction act within seconds, so that tests can watch them.
		log.initial.task.delay.ms=1000
		log.retention.check.interval.ms=1000
		log.cleaner.backoff.ms=1000
		log.cleaner.dedupe.buffer.size=16777216
	END
	printf '%s\n' "$@" >>"$dir/server.properties"
	echo "127.0.0.1:$port" >"$dir/address"
}

# running checks the command line too: process IDs are reused.
running() {
	[[ -f $dir/pid && $(ps -ww -o args= -p "$(<"$dir/pid")") == *"$dir/server.properties" ]]
}

start() {
	if running; then
		echo "kafka.sh: a broker already runs from $dir" >&2
		exit 1
	fi
	fetch
	if (($#)) || [[ ! -f $dir/server.properties ]]; then
		configure "${1:-9092}" "${@:2}"
	fi
	if [[ ! -d $dir/data ]]; then
		local id
		id=A$(head -c 16 /dev/urandom | base64 | tr '+/' '-_' | cut -c 1-20)A
		"${jvm[@]}" -XX:TieredStopAtLevel=1 kafka.tools.StorageTool format \
			-t "$id" -c "$dir/server.properties" >"$dir/format.log" 2>&1 || fail "$dir/format.log"
	fi
	[[ ! -f $dir/kafka.log ]] || cat "$dir/kafka.log" >>"$dir/earlier.log"
	: >"$dir/kafka.log"
	nohup "${jvm[@]}" kafka.Kafka "$dir/server.properties" </dev/null >>"$dir/kafka.log" 2>&1 &
	echo $! >"$dir/pid"
	for _ in {1..1200}; do
		sleep 0.1
		if grep -q 'Kafka Server started' "$dir/kafka.log"; then
			cat "$dir/address"
			return
		fi
		running || break
	done
	end KILL
	fail "$dir/kafka.log"
}

fail() {
	echo "kafka.sh: the broker did not start; $1 ends with:" >&2
	tail -n 30 "$1" >&2
	exit 1
}

# end signals the broker and waits for it, for a minute before it uses force.
end() {
	running || return 0
	kill -"$1" "$(<"$dir/pid")"
	for _ in {1..600}; do
		running || return 0
		sleep 0.1
	done
	kill -KILL "$(<"$dir/pid")"
}

action=${1:-}
if [[ $action != fetch ]]; then
	(($# >= 2)) || usage
	[[ $action != start ]] || mkdir -p "$2"
	dir=$(cd "$2" && pwd)
fi
case $action in
fetch) fetch ;;
start) start "${@:3}" ;;
stop) end TERM ;;
kill) end KILL ;;
restart) end TERM && start ;;
*) usage ;;
esac
