VERSION ?= $(shell git describe --tags --always --dirty)
FAULTS ?= 200
SEED ?= 1
FUZZTIME ?= 1m

PYTHON_FILES = $(shell git ls-files '*.py')

.PHONY: build test race lint test-kafka faults fuzz smoke clean

# The static binary, bin/shoal.
build:
	CGO_ENABLED=0 go build -trimpath -ldflags '-s -w -X main.version=$(VERSION)' -o bin/shoal ./cmd/shoal

test:
	go test ./...

race:
	go test -race ./...

# Needs golangci-lint, shellcheck, ruff and mypy.
lint:
	gofmt -l . | (! grep .)
	go vet ./...
	golangci-lint run ./...
	shellcheck .ci/run scripts/*.sh
	$(if $(PYTHON_FILES),ruff check $(PYTHON_FILES) && ruff format --check $(PYTHON_FILES))
	$(if $(PYTHON_FILES),mypy --strict $(PYTHON_FILES))

# The integration tests on Apache Kafka. Needs Java 17 and Maven.
test-kafka:
	scripts/with-kafka.sh go test -count=1 -timeout 30m ./integration

# Seeded random faults on Apache Kafka.
faults:
	scripts/with-kafka.sh go test -count=1 -timeout 0 -v ./integration -run TestRandomFaults -faults $(FAULTS) -seed $(SEED)

# Every fuzz target in turn.
fuzz:
	scripts/fuzz.sh $(FUZZTIME)

# The compose file, end to end. Needs Docker.
smoke:
	scripts/smoke.sh

clean:
	rm -rf bin
