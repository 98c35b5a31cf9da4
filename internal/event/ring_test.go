package event

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestRingJSONAgreesWithItsTags(t *testing.T) {
	at := time.Date(2026, 3, 1, 12, 0, 0, 5000, time.UTC)
	links := Ring{
		Type: RingType, Graph: "g", Seq: 7, Time: at, Ring: 3, Revision: 2, Kind: LinkRing, Size: 2,
		Members: []string{"a\"\u009b", "b\u202e"}, Began: at.Add(-time.Hour), Last: at.Add(-time.Second), Density: 0.001, NewShare: 1,
	}
	coaction := links
	coaction.Kind, coaction.ObjectCount, coaction.Absorbed, coaction.Backlog = CoactionRing, 30, []uint64{4, 5}, true
	coaction.Objects = []RingObject{{"post\u009b", at, 2, 9}, {"link", at, 2, 2}}
	for _, ring := range []Ring{links, coaction} {
		want, err := json.Marshal(ring)
		require.NoError(t, err)
		got := string(ring.AppendJSON(nil))
		require.JSONEq(t, string(want), got)
		require.NotContains(t, got, "\u009b")
		require.NotContains(t, got, "\u202e")
	}
}
