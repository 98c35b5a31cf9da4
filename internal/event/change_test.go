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

func TestWhoAndWhyAsJSON(t *testing.T) {
	at, ties := time.UnixMicro(1772366400_500000).UTC(), []Tie{{"a\"", "b", 0.1}, {"c", "d", 1e12}}
	merge := Change{Type: Merge, Time: at, From: 1, Into: 2, FromSize: 2, Size: 5, Edges: 3, Threshold: 1, FromMembers: []string{"a\"", "c"}, HeaviestEdges: ties, Backlog: true}
	birth := Lifecycle{
		Type: Birth, Graph: "eu", Seq: 3, ChangeSeq: 812, Time: at, Since: at.Add(-time.Hour), Edges: 310, Expected: 41.5, Backlog: true,
		Before: []Community{}, After: []Community{{17, 200, []string{"<b>", "\n"}}}, Members: []string{"ada"}, HeaviestEdges: ties,
	}
	for _, value := range []interface{ AppendJSON([]byte) []byte }{&merge, &birth} {
		want, err := json.Marshal(value)
		require.NoError(t, err)
		require.JSONEq(t, string(want), string(value.AppendJSON(nil)))
	}
}
