package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestUnknownVariablesAreReported(t *testing.T) {
	root, warnings := newRootCommand(), &strings.Builder{}
	root.SetErr(warnings)
	warnOfUnknownVariables(root, []string{
		"SHOAL_WINDWO=7d", "SHOAL_PORT=8080", "SHOAL_SASL_PASWORD=secret",
		"SHOAL_WINDOW=7d", "SHOAL_SASL_PASSWORD=secret", "SHOAL_UNSET=", "HOME=/root",
		"SHOAL_PORT=tcp://10.0.0.1:8080", "SHOAL_PORT_8080_TCP_ADDR=10.0.0.1", "SHOAL_SERVICE_HOST=10.0.0.1", "SHOAL_API_SERVICE_PORT_HTTP=8080",
	})
	lines := strings.Split(strings.TrimSpace(warnings.String()), "\n")
	require.Len(t, lines, 3)
	require.Equal(t, "shoal: warning: SHOAL_WINDWO is no setting and is ignored; did you mean SHOAL_WINDOW?", lines[0])
	require.Contains(t, lines[1], "SHOAL_PORT is no setting")
	require.Contains(t, lines[2], "did you mean SHOAL_SASL_PASSWORD?")
	require.NotContains(t, warnings.String(), "secret")
}
