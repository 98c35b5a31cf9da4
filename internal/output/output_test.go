package output

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func write(t *testing.T, format Format, name string) string {
	var out bytes.Buffer
	members := NewMembers(&out, format)
	require.NoError(t, members.Write(name, 17))
	require.NoError(t, members.Flush())
	return out.String()
}

func TestCells(t *testing.T) {
	for _, c := range []struct{ name, tsv, csv string }{
		{"9007199254740993", `9007199254740993`, `9007199254740993`},
		{"-5", `-5`, `-5`},
		{`corp\nancy`, `corp\nancy`, `corp\nancy`},
		{"zoë 👩‍🔬", "zoë 👩‍🔬", "zoë 👩‍🔬"},
		{"Vale, Orla", `Vale, Orla`, `"Vale, Orla"`},
		{`5" nail`, `5" nail`, `"5"" nail"`},
		{`"a"`, `"\u0022a\u0022"`, `"""a"""`},
		{"a\tb\nc", `"a\u0009b\u000ac"`, "\"a\tb\nc\""},
		{"\x1b[2J\u009b\u202e", `"\u001b[2J\u009b\u202e"`, `"\u001b[2J\u009b\u202e"`},
		{" a", `" a"`, `" a"`},
		{"=1+1", `"'=1+1"`, `"'=1+1"`},
		{"-2+3", `"'-2+3"`, `"'-2+3"`},
		{"@SUM(A1)", `"'@SUM(A1)"`, `"'@SUM(A1)"`},
		{"@ada", `@ada`, `"'@ada"`},
	} {
		require.Equal(t, c.tsv+"\t17\n", write(t, TSV, c.name))
		require.Equal(t, "vertex,cluster\n"+c.csv+",17\n", write(t, CSV, c.name))
		rows, err := csv.NewReader(strings.NewReader(write(t, CSV, c.name))).ReadAll()
		require.NoError(t, err)
		require.Equal(t, c.name, string(Unescape([]byte(rows[1][0]))))

		line := write(t, JSONLines, c.name)
		var row struct {
			Vertex  string
			Cluster int
		}
		require.NoError(t, json.Unmarshal([]byte(line), &row))
		require.Equal(t, c.name, row.Vertex)
		require.Equal(t, 17, row.Cluster)
		require.False(t, strings.ContainsFunc(strings.TrimSuffix(line, "\n")+Terminal(c.name), isControl))
	}
}

func TestTerminal(t *testing.T) {
	require.Equal(t, "Vale, Orla", Terminal("Vale, Orla"))
	require.Equal(t, `"a\x1b[2J\n\xff"`, Terminal("a\x1b[2J\n\xff"))
}

func TestFlushReportsAFailedWrite(t *testing.T) {
	r, w := io.Pipe()
	require.NoError(t, r.Close())
	require.ErrorIs(t, NewMembers(w, CSV).Flush(), io.ErrClosedPipe)
}
