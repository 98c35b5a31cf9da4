package event

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestChangesAsJSON(t *testing.T) {
	const head = `"graph":"eu","seq":812,"time":"2026-03-01T12:00:00.5Z"`
	c := Change{Graph: "eu", Seq: 812, Time: time.UnixMicro(1772366400_500000).UTC(), From: 42, Into: 17, FromSize: 12, Size: 130, Edges: 9, Threshold: 0.5, Members: []string{"a\"\n", "7"}}
	for kind, want := range map[string]string{
		Merge: `"from":42,"into":17,"from_size":12,"size":130,"edges":9,"threshold":0.5`,
		Join:  `"into":17,"members":["a\"\n","7"]`,
		Split: `"from":42,"into":17,"members":["a\"\n","7"]`,
		Leave: `"from":42,"members":["a\"\n","7"]`,
	} {
		c.Type = kind
		got := c.AppendJSON(nil)
		require.True(t, json.Valid(got))
		require.JSONEq(t, fmt.Sprintf(`{"type":%q,%s,%s}`, kind, head, want), string(got))
	}
}
