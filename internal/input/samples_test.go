package input

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"shoal/internal/event"
)

// liveEdges is the slow and obvious meaning of events that come in order.
type liveEdges []liveEdge

type liveEdge struct{ src, dst, id string }

func (l *liveEdges) apply(events []event.Event) {
	for _, e := range events {
		edge := liveEdge{string(e.Src), string(e.Dst), string(e.ID)}
		*l = slices.DeleteFunc(*l, func(old liveEdge) bool {
			switch e.Op {
			case event.RemovePair:
				return old.src == edge.src && old.dst == edge.dst
			case event.Erase:
				return old.src == edge.src || old.dst == edge.src
			}
			return edge.id != "" && old.id == edge.id && !e.Continues
		})
		if e.Op == event.Add && edge.dst != "" {
			*l = append(*l, edge)
		}
	}
}

func (l liveEdges) counts() map[[2]string]int {
	counts := map[[2]string]int{}
	for _, edge := range l {
		counts[[2]string{edge.src, edge.dst}]++
	}
	return counts
}

func sampleLines(t testing.TB, name string) [][]byte {
	data, err := os.ReadFile("testdata/" + name)
	require.NoError(t, err)
	return bytes.Split(bytes.TrimSpace(data), []byte("\n"))
}

// sampleRecord returns the Kafka record that a sample's line stands for.
func sampleRecord(t testing.TB, file string, line []byte) *Record {
	var wrapper struct {
		Headers map[string]string
		Value   json.RawMessage
		Hex     *string `json:"value_hex"`
	}
	require.NoError(t, json.Unmarshal(line, &wrapper))
	r := &Record{Topic: "samples"}
	switch {
	case wrapper.Hex != nil:
		r.Value, _ = hex.DecodeString(*wrapper.Hex)
	case wrapper.Headers != nil:
		r.Value = wrapper.Value
		for key, value := range wrapper.Headers {
			r.Headers = append(r.Headers, Header{key, []byte(value)})
		}
	case string(line) != "null" && file != "confluent-wire.jsonl":
		r.Value = line
	}
	return r
}

type expectation struct {
	File    string
	Line    int
	Time    time.Time
	Effects []struct{ Op, Src, Dst string }
	Note    string
}

func (x expectation) applyTo(counts map[[2]string]int) {
	for _, effect := range x.Effects {
		switch effect.Op {
		case "add":
			counts[[2]string{effect.Src, effect.Dst}]++
		case "remove":
			counts[[2]string{effect.Src, effect.Dst}]--
		case "remove_vertex":
			maps.DeleteFunc(counts, func(pair [2]string, _ int) bool { return slices.Contains(pair[:], effect.Src) })
		}
	}
	maps.DeleteFunc(counts, func(_ [2]string, n int) bool { return n == 0 })
}

func TestEverySampleHasItsExpectedEffect(t *testing.T) {
	byFile := map[string][]expectation{}
	for _, line := range sampleLines(t, "expected.jsonl") {
		var x expectation
		require.NoError(t, json.Unmarshal(line, &x))
		byFile[x.File] = append(byFile[x.File], x)
	}
	require.Len(t, byFile, 10)
	for file, expectations := range byFile {
		t.Run(file, func(t *testing.T) {
			preset, _, _ := strings.Cut(strings.TrimSuffix(file, ".jsonl"), "-")
			o := Options{Preset: preset}
			if preset == "confluent" {
				o = Options{Fields: []string{"time=ts_ms"}, Registry: Registry{URL: newFakeRegistry(t).URL}}
			}
			d, lines := newDecoder(t, o), sampleLines(t, file)
			require.Len(t, expectations, len(lines))
			live, want := liveEdges{}, map[[2]string]int{}
			for _, x := range expectations {
				r := sampleRecord(t, file, lines[x.Line-1])
				// Only for unwrapped rows, and where the note says so, may the time be the Kafka timestamp.
				r.Time = noon + 60e6
				if file == "debezium-unwrapped.jsonl" && !x.Time.IsZero() || strings.Contains(x.Note, "Kafka timestamp") {
					r.Time = x.Time.UnixMicro()
				}
				events, err := d.Decode(t.Context(), r, nil)
				switch {
				case strings.Contains(x.Note, "dead-letter"):
					requireRejection(t, err, ReasonMalformed, "cut short")
				default:
					require.NoError(t, err, "line %d", x.Line)
					live.apply(events)
					x.applyTo(want)
				}
				require.Equal(t, want, live.counts(), "line %d: %s", x.Line, x.Note)
				for _, e := range events {
					require.True(t, x.Time.IsZero() || x.Time.UnixMicro() == e.Time, "line %d: %s", x.Line, show(e))
				}
			}
		})
	}
}

func TestPresetsKeepText(t *testing.T) {
	for file, want := range map[string]string{
		"jetstream-v1.jsonl":       "@cleo @dane the kiln is fixed #pottery",
		"mastodon-stream.jsonl":    "Seed swap on Sunday & bring jars",
		"gharchive.jsonl":          "The tide table parser drops leap days",
		"cloudevents-binary.jsonl": "Choir moved to Thursday",
	} {
		preset, _, _ := strings.Cut(strings.TrimSuffix(file, ".jsonl"), "-")
		var got []string
		for _, line := range sampleLines(t, file) {
			events, err := newDecoder(t, Options{Preset: preset}).DecodeLine(t.Context(), line, nil)
			require.NoError(t, err)
			got = append(got, showAll(events)...)
		}
		require.Contains(t, strings.Join(got, "\n"), " text="+want+"\n")
	}
}

func TestEnvelopesTakeTheUsersColumns(t *testing.T) {
	const source = `"source":{"table":"t","ts_ms":1772366400000}`
	const cloud = `{"specversion":"1.0","id":"1","source":"s",`
	for _, c := range []struct {
		preset, fields, key, value string
		want                       []string
	}{
		{"debezium", "id=pk", "", `{"op":"c","after":{"pk":5,"id":6,"a":1,"b":2},` + source + `}`, []string{"1>2 id=t:5"}},
		{"debezium", "time=at weight=n", "", `{"op":"c","after":{"id":5,"a":1,"b":2,"n":3,"at":1772366401},` + source + `}`, []string{"1>2 id=t:5 w=3 @1s"}},
		{"debezium", "", `{"schema":{},"payload":{"pk":5}}`, `{"op":"d","before":{"pk":5},` + source + `}`, []string{"- id=t:5"}},
		{"debezium", "", `{"a":1,"b":2}`, `{"op":"c","after":{"a":1,"b":2},` + source + `}`, []string{"1>2 id=t:[1,2]"}},
		{"debezium", "", "", `{"op":"u","before":{"a":1,"b":2},"after":{"a":1,"b":3},` + source + `}`, []string{"- id=t:[1,2]", "1>3 id=t:[1,3]"}},
		{"debezium", "", "", `{"op":"u","after":{"id":5,"a":1,"b":null},` + source + `}`, []string{"- id=t:5"}},
		{"cloudevents", "src=by.id", "", cloud + `"type":"liked","data":{"by":{"id":1},"b":2}}`, []string{"1>2 id=s 1"}},
		{"cloudevents", "", "", `{"specversion":"1.0","type":"liked","data":{"a":1,"b":2}}`, []string{"1>2"}},
		{"cloudevents", "id=like", "", cloud + `"type":"like.deleted.v2","data":{"like":9}}`, []string{"- id=9"}},
		{"cloudevents", "", "", cloud + `"type":"user.deleted","data":{"a":1}}`, nil},
	} {
		d := newDecoder(t, Options{Preset: c.preset, Fields: strings.Fields("src=a dst=b " + c.fields)})
		r := &Record{Value: []byte(c.value), Time: noon}
		if c.key != "" {
			r.Key = []byte(c.key)
		}
		events, err := d.Decode(t.Context(), r, nil)
		require.NoError(t, err, c.value)
		require.Equal(t, c.want, showAll(events), c.value)
	}
	_, err := decode(t, newDecoder(t, Options{Preset: "debezium"}), `{"id":1,"a":1,"b":2}`)
	requireRejection(t, err, ReasonMapping, "--field src=COLUMN --field dst=COLUMN; the row has a, b, id")
}
