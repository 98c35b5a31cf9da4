package input

import (
	"bytes"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// banner is what the first line of a KONECT or Matrix Market file says.
type banner struct {
	format     string
	words      []string
	bipartite  bool // the two columns are numbered separately
	undirected bool
	dynamic    bool  // the third column is +1 to add and -1 to remove
	entries    int64 // how many rows the file says it has, if it does
}

const (
	konect       = "KONECT"
	matrixMarket = "Matrix Market"
)

var (
	konectBanner = regexp.MustCompile(`^%\s*(sym|asym|bip)\s+\w+`)
	marketBanner = regexp.MustCompile(`(?i)^%+\s*MatrixMarket\s`)
)

func parseBanner(comments [][]byte) banner {
	for _, line := range comments {
		words := strings.Fields(strings.ToLower(string(bytes.TrimLeft(line, "%"))))
		switch {
		case marketBanner.Match(line):
			return banner{format: matrixMarket, words: words}
		case konectBanner.Match(line):
			return banner{format: konect, bipartite: words[0] == "bip", undirected: words[0] == "sym", dynamic: words[1] == "dynamic"}
		}
	}
	return banner{}
}

// followBanner sets the columns that the banner's format prescribes.
func (n *sniffer) followBanner() error {
	n.delimiter = blanks
	n.columns[fieldSrc], n.columns[fieldDst], n.columns[fieldWeight] = 0, 1, 2
	if n.format == konect {
		n.columns[fieldTime], n.width = 3, 4
		return nil
	}
	if !slices.Contains(n.words, "coordinate") || slices.Contains(n.words, "complex") {
		return errors.New("of Matrix Market files, only real, integer and pattern matrices in coordinate form are read")
	}
	size := filledCells(n.rows[0].text, blanks)
	if len(size) != 3 {
		return atLine(n.rows[0].index+1, errors.New("want Matrix Market's size line: rows, columns and entries"))
	}
	n.bipartite, n.width = !bytes.Equal(size[0], size[1]), 3
	n.entries, _ = strconv.ParseInt(string(size[2]), 10, 64)
	n.skip(n.rows[0].index + 1)
	return nil
}
