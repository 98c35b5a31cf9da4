// Package integration tests the built binary from outside. docs/testing.md
// says how to run it on a real broker.
package integration

import (
	"testing"

	"shoal/integration/internal/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
