// Package input turns Kafka records and files into events.
//
// Every path (Shoal's own JSON, renamed fields, a jq program, a table's row)
// fills the same draft, and one builder checks it and makes the events.
package input

import (
	"fmt"
	"slices"
	"strings"
)

// Options say how to read records and files. The zero value reads Shoal's own
// JSON and works out a file's layout.
type Options struct {
	Fields     []string // NAME=PATH; a repeated NAME lists alternatives, best first
	Map        string   // path of a jq program
	Preset     string   // name of a built-in jq program
	TimeUnit   string   // of numeric times: s, ms, us or ns; empty goes by size
	TimeFormat string   // strptime layout of times that are not ISO 8601
	Registry   Registry

	// The rest applies to files only.
	Columns      []string // what each column holds, by position
	Delimiter    string   // one character, tab or space
	Header       string   // yes or no
	Comments     string   // yes or no: whether # and % always begin a comment
	Decimal      string   // point or comma
	FloatIDs     string   // integer or text: what a name such as 12.0 is
	Encoding     string   // a WHATWG name; a byte-order mark overrides it
	Bipartite    bool     // a table's src and dst are numbered separately
	SkipBadLines bool
	// KeepUntimed gives event.NoTime to rows that come before the file's first time.
	KeepUntimed bool
}

// Registry says where the schemas of values in the Confluent wire format are.
type Registry struct {
	URL      string
	AuthFile string // holds USER:PASSWORD, or a bearer token
	CAFile   string
	// Waiting, if set, hears of each failed attempt to reach the registry.
	Waiting func(error)
}

// Validate reports the first option that has no meaning.
func (o Options) Validate() error {
	if o.Map != "" && o.Preset != "" {
		return fmt.Errorf("--map and --preset exclude each other; 'shoal preset %s' prints a program to adapt", o.Preset)
	}
	for _, choice := range []struct{ flag, value, allowed string }{
		{"--time-unit", o.TimeUnit, "s, ms, us, ns"},
		{"--header", o.Header, "yes, no"},
		{"--comments", o.Comments, "yes, no"},
		{"--float-ids", o.FloatIDs, "integer, text"},
		{"--decimal", o.Decimal, "point, comma"},
	} {
		if choice.value != "" && !slices.Contains(strings.Split(choice.allowed, ", "), choice.value) {
			return fmt.Errorf("%s %q: want one of %s", choice.flag, choice.value, choice.allowed)
		}
	}
	_, err := parseRenames(o.Fields)
	return err
}

// field is one of the things that an input record can say.
type field uint8

const (
	fieldSrc field = iota
	fieldDst
	fieldTime
	fieldWeight
	fieldID
	fieldGraph
	fieldText
	fieldOp
	fieldCount
)

var fieldNames = [fieldCount]string{"src", "dst", "time", "weight", "id", "graph", "text", "op"}

func (f field) String() string { return fieldNames[f] }

// renames holds the paths that --field gave for each field. A field that was
// switched off has an empty list, and one that was not mentioned has nil.
type renames [fieldCount][]string

func parseRenames(specs []string) (renames, error) {
	var r renames
	for _, spec := range specs {
		name, path, found := strings.Cut(spec, "=")
		f := slices.Index(fieldNames[:], strings.TrimSpace(name))
		if !found || f < 0 {
			return r, fmt.Errorf("--field %q: want NAME=PATH, where NAME is one of %s", spec, strings.Join(fieldNames[:], ", "))
		}
		if r[f] == nil {
			r[f] = []string{}
		}
		if path = strings.TrimPrefix(strings.TrimSpace(path), "."); path != "" {
			r[f] = append(r[f], path)
		}
	}
	return r, nil
}

// withDefaults lets each unmentioned field keep its own name, unless another field took it.
func (r renames) withDefaults() renames {
	taken := slices.Concat(r[:]...)
	for f, name := range fieldNames {
		if r[f] == nil && !slices.Contains(taken, name) {
			r[f] = []string{name}
		}
	}
	return r
}
