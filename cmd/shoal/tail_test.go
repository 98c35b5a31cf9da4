package main

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTailRefusesANameThatNoGraphCanHave(t *testing.T) {
	// With its context ended, the command can fail only before it connects.
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, _, err := invoke(ctx, "", "tail", "--graph", "eu,us")
	require.ErrorContains(t, err, "--graph")
}
