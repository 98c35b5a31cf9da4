package input

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestEachTopicCanHaveItsOwnMapping(t *testing.T) {
	var o Options
	for _, flag := range [][2]string{
		{"preset", "mastodon,bsky:jetstream,plain:"}, {"field", "app.follows:src=a,app.follows:dst=b"},
		{"time-format", "app.follows:%b %d, %Y %H:%M"},
	} {
		require.NoError(t, o.Set(flag[0], flag[1]))
	}
	d := newDecoder(t, o)
	for _, c := range []struct {
		topic, value, want string
		headers            []Header
	}{
		{"bsky", `{"did":"a","account":{"status":"deleted"}}`, "erase a", nil},
		{"app.follows", `{"a":1,"b":2,"time":"Mar 01, 2026 12:01"}`, "1>2 @1m0s", nil},
		{"plain", `{"src":1,"dst":2,"time":1772366401}`, "1>2 @1s", nil},
		{"other", `{"event":"delete","payload":"7"}`, "- id=7", nil},
		{"bsky", `{"src":1,"dst":2}`, "1>2", []Header{{"trace", nil}, OwnFormat}},
		{"app.follows", `{"src":1,"dst":2,"a":3,"b":4}`, "1>2", []Header{OwnFormat}},
	} {
		events, err := d.Decode(t.Context(), &Record{Topic: c.topic, Value: []byte(c.value), Headers: c.headers, Time: noon}, nil)
		require.NoError(t, err, c.value)
		require.Equal(t, []string{c.want}, showAll(events))
	}
	require.NoError(t, o.CheckTopics([]string{"bsky", "plain", "app.follows", "other"}))
	require.ErrorContains(t, o.CheckTopics([]string{"bksy", "plain", "app.follows"}), `"bsky"`)
}

func TestAColonNeedNotNameATopic(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("v1:likes.jq", []byte("."), 0o600))
	var o Options
	for _, flag := range [][2]string{{"map", "v1:likes.jq"}, {"field", "src=dc:creator"}, {"time-format", "%d, %H:%M"}} {
		require.NoError(t, o.Set(flag[0], flag[1]))
	}
	require.Equal(t, Options{Map: "v1:likes.jq", Fields: []string{"src=dc:creator"}, TimeFormat: "%d, %H:%M"}, o)
}
