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

func TestFlagsThatExcludeEachOtherSayWhy(t *testing.T) {
	_, _, err := invoke(t.Context(), "", "tail", "--new", "--exit", "--brokers", "127.0.0.1:1")
	require.ErrorContains(t, err, "give one of them")
	_, _, err = invoke(t.Context(), "", "export", "--edges", "--strength", "--brokers", "127.0.0.1:1")
	require.ErrorContains(t, err, "cannot go with --edges")
}
