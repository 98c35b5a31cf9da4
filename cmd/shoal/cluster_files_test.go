package main

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// edgesOf returns the edges that 'shoal check' finds in a file, without their times and IDs.
func edgesOf(t *testing.T, path string, flags ...string) string {
	out, _, err := invoke(t.Context(), "", slices.Concat([]string{"check", path, "--limit=0"}, flags)...)
	require.NoError(t, err)
	out = regexp.MustCompile(`line \d+: (add |skipped .*\n)| (time|id)=\S+`).ReplaceAllString(out, "")
	return strings.ReplaceAll(strings.TrimSpace(out), "\n", "; ")
}

func TestFilesOfOtherProgramsNeedNoFlags(t *testing.T) {
	const weighted, plain = "ada → bo weight=2; bo → cy", "ada → bo; bo → cy"
	for name, c := range map[string]struct{ content, want string }{
		"NetworkX":            {"ada bo {'weight': 2}\nbo cy {}\n", weighted},
		"NetworkX with NumPy": {"ada,bo,{'year': 2026, 'weight': np.float64(2.0)}\nbo,cy,{'edge_weight': 7}\n", weighted},
		"NodeXL":              {"Vertex 1,Vertex 2,Edge Weight\nada,bo,2\nbo,cy,1\n", weighted},
		"a plural":            {"from,to,weights\nada,bo,2\nbo,cy,1\n", weighted},
		"Neo4j":               {"name:START_ID(User),:END_ID(User),weight:float,:TYPE\nada,bo,2,KNOWS\nbo,cy,1,KNOWS\n", weighted},
		"Neo4j, two kinds":    {":START_ID(User),:END_ID(Film)\n1,1\n1,2\n", "left:1 → right:1; left:1 → right:2"},
		"pandas, no index":    {"0,1\nada,bo\nbo,cy\n", plain},
		"pandas":              {",0,1\n0,ada,bo\n1,bo,cy\n", plain},
		"R's write.csv":       {`"","V1","V2"` + "\n" + `"1","ada","bo"` + "\n" + `"2","bo","cy"`, plain},
		"R's write.table":     {`"from" "to" "weight"` + "\n" + `"1" "ada" "bo" 2` + "\n" + `"2" "bo" "cy" 1`, weighted},
		"R, other names":      {`"wer" "wen"` + "\n" + `"1" "ada" "bo"` + "\n" + `"2" "bo" "cy"`, plain},
		"joined exports":      {"src,dst,weight\nada,bo,2\n\"SRC\",\"DST\",\"WEIGHT\"\nbo,cy,1\n", weighted},
		"u, v and w":          {"u v w\nada bo 2\nbo cy 1\n", weighted},
		"psql":                {" src | dst\n-----+-----\n ada | bo\n bo  | cy\n", plain},
		"an apostrophe":       {`src,dst` + "\n" + `"'=a","b\u0009c"`, `'=a → b\u0009c`},
	} {
		t.Run(name, func(t *testing.T) { require.Equal(t, c.want, edgesOf(t, tempFile(t, "edges", c.content))) })
	}
}

var offer = regexp.MustCompile(`(?m)^  (--.*?)  +(\S.*)$`)

// Each file stops the command. Every offer must work and give the edge beside it, and the right one must be among them.
func TestAdviceWorksAndHasTheRightReading(t *testing.T) {
	const fan = "ada → bo, cy; bo → cy"
	for name, c := range map[string]struct{ content, flags, want string }{
		"time first":         {"20 101 102\n40 102 103\n", "--columns time,src,dst", "101 → 102; 102 → 103"},
		"SocioPatterns":      {"20\t1\t2\tA\tA\n40\t2\t3\tA\tB\n", "--columns time,src,dst", "1 → 2; 2 → 3"},
		"a relation":         {"ada likes bo\nbo likes cy\n", "--columns src,-,dst", "ada → bo; bo → cy"},
		"MovieLens":          {"1::20::4::900000000\n2::20::3::900000060\n", "--delimiter :: --columns src,dst,weight,time", "1 → 20 weight=4; 2 → 20 weight=3"},
		"arrows":             {"ada->bo\nbo->cy\n", "--delimiter '->'", "ada → bo; bo → cy"},
		"users and items":    {"user_id,item_id\n1,2\n2,1\n", "--bipartite", "left:1 → right:2; left:2 → right:1"},
		"MovieLens as CSV":   {"userId,movieId,rating,timestamp\n1,1,4.0,964982703\n", "--field src=userId --field dst=movieId --bipartite", "left:1 → right:1 weight=4"},
		"STRING":             {"protein1 protein2 score\np q 700\nq r 150\n", "--field src=protein1 --field dst=protein2", "p → q; q → r"},
		"a Python list":      {"source,target\nada,\"['bo', 'cy']\"\nbo,['cy']\ncy,[]\n", "--lists yes", fan},
		"a PostgreSQL list":  {"src\tdst\nada\t{bo,cy}\nbo\t{cy}\n", "--lists yes", fan},
		"a bare list":        {"src,dst\nada,bo;cy\nbo,cy\n", "--lists yes", fan},
		"lists of strangers": {"src,dst\nada,\"b, c\"\nbo,\"d, e, f\"\n", "--lists yes", "ada → b, c; bo → d, e, f"},
		"Spark":              {"_c0,_c1\nada,bo\n", "--header yes", "ada → bo"},
		"pandas, weighted":   {"0,1,2\nada,bo,3\n", "--columns src,dst,weight", "ada → bo weight=3"},
		"recipients":         {"from,to\na@x.org,\"b@x.org, c@x.org\"\n", "--lists yes", "a@x.org → b@x.org, c@x.org"},
		"Excel's dates":      {"src,dst,date\nada,bo,3/14/26 9:05\n", "--time-format '%m/%d/%y %H:%M'", "ada → bo"},
	} {
		t.Run(name, func(t *testing.T) {
			path := tempFile(t, "edges", c.content)
			_, _, err := invoke(t.Context(), "", "cluster", path)
			require.Error(t, err)
			readings := map[string]string{}
			for _, match := range offer.FindAllStringSubmatch(err.Error(), -1) {
				var flags []string
				for _, word := range regexp.MustCompile(`'[^']*'|\S+`).FindAllString(match[1], -1) {
					flags = append(flags, strings.Trim(word, "'"))
				}
				_, notes, err := invoke(t.Context(), "", append([]string{"cluster", path}, flags...)...)
				require.NoError(t, err, match[1])
				require.Contains(t, notes, ": "+match[2]+" (columns")
				readings[match[1]] = edgesOf(t, path, flags...)
			}
			require.Equal(t, c.want, readings[c.flags], err.Error())
		})
	}
}

func TestRefusalsNameTheCause(t *testing.T) {
	for content, cause := range map[string]string{
		"*Vertices 3\n*Edges\n1 2\n2 3\n":                         "Pajek",
		"% by hand\n*network x\n*vertices 2\n":                    "Pajek",
		"Creator \"x\"\ngraph\n[\n  node [\n id 0\n ]\n]\n":       "is GML",
		"<?xml version=\"1.0\"?>\n<graphml xmlns=\"x\">\n":        "GraphML",
		"<?xml version=\"1.0\"?><gexf version=\"1.3\">":           "GEXF",
		"digraph G {\n a -> b;\n}\n":                              "DOT",
		"dl n=3\nformat = edgelist1\ndata:\n1 2\n":                "UCINET",
		"nodedef>name VARCHAR,label VARCHAR\na,A\n":               "GDF",
		"c a graph\np edge 3 2\ne 1 2\ne 2 3\n":                   "DIMACS",
		"0 1 1\n1 0 0\n1 0 0\n":                                   "adjacency matrix",
		",a,b,c\na,0,2,1\nb,2,0,5\nc,1,5,0\n":                     "adjacency matrix",
		"1 2 3 4\n2 3\n3 4\n4 5 6\n":                              "adjacency list",
		"(1,2)\n(2,3)\n(3,1)\n":                                   "brackets",
		"('a', 'b', {'weight': 2})\n('b', 'c', {})\n":             "brackets",
		"src,dst\n<1,2>\n<2,3>\n":                                 "brackets",
		"1: 2\n2: 3\n":                                            "punctuation",
		"1 2;\n2 3;\n":                                            "punctuation",
		"name,e1,e2,e3,e4\nada,1,0,1,0\nbo,0,1,1,0\ncy,1,1,0,1\n": "incidence",
		"src,dst\nada,bo\ndst,src\ncy,bo\n":                       "another order",
		`{"nodes": [{"id": 1}], "links": []}`:                     "node-link",
		"[1, 2]\n[2, 3]\n":                                        "brackets",
		"src,dst,weight\na,b,1e-50\n":                             "the least above zero is 1e-38",
		"Source,Target,Id\na,b,0\nb,c,1\nSource,Target,Id\nd,e,0": "--field id=",
		"id,sender,recipient\n1,ada,bo\n1,ada,cy\n":               "--field id=",
	} {
		_, _, err := invoke(t.Context(), "", "cluster", tempFile(t, "edges", content))
		require.ErrorContains(t, err, cause, content)
	}
}

func TestClusterAccountsForEveryRowAndVertex(t *testing.T) {
	_, notes, err := invoke(t.Context(), "", "cluster", tempFile(t, "edges", "src,dst,weight\nada,ada,1\nada,bo,1\ndov,dov,1\nbo,eli,0\n"))
	require.NoError(t, err)
	require.Contains(t, notes, "read 1 event from 4 rows; skipped 2 self-loops, 1 edge without a positive weight\nfirst edge, on line 3: ada → bo")
	require.Contains(t, notes, `left out, as they have no other: 2, first "dov"`)

	_, notes, err = invoke(t.Context(), "", "cluster", tempFile(t, "edges", "src,dst,op\nada,bo,\nbo,cy,\nbo,cy,remove\n"))
	require.NoError(t, err)
	require.Contains(t, notes, "not retained: 1 edge removed or replaced")

	_, notes, err = invoke(t.Context(), "", "cluster", tempFile(t, "edges", "0,1\n1,2\n2,3\n"))
	require.NoError(t, err)
	require.Contains(t, notes, "if it is a header, pass --header yes")
}
