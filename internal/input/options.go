// Package input decodes records into events.
//
// Shoal's own JSON, renamed fields, a jq program's outputs and a table's rows
// all fill a Draft. One Builder checks it and makes the events, so every source
// has the same rules and limits.
package input

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Options say how to decode records. The zero value reads Shoal's own JSON.
type Options struct {
	Fields     []string // NAME=PATH; a repeated NAME lists alternatives, best first
	Map        string   // path of a jq program
	Preset     string   // name of a built-in jq program
	TimeUnit   string   // of numeric times: s, ms, us or ns; empty goes by size
	TimeFormat string   // strptime layout of times that are not ISO 8601
	// Topics holds the five options above for the topics that have their own, and then take none of the others'.
	Topics   map[string]*Options
	Registry Registry
	// Objects puts each record's object on its event. Without it a record gives
	// the events that it would give if it had no object.
	Objects bool
	// IgnoresText says that the events' text will not be used, so a mapping need not insist on it.
	IgnoresText bool
	// OnSkippedEdge, if set, is told of each self-loop and each edge without a positive weight.
	OnSkippedEdge func(graph string, src, dst []byte)
}

// CheckTopics refuses options for a topic that is not among those to be read.
func (o Options) CheckTopics(read []string) error {
	for _, topic := range slices.Sorted(maps.Keys(o.Topics)) {
		if !slices.Contains(read, topic) {
			return fmt.Errorf("a mapping is given for the topic %q, but --input is %s", topic, strings.Join(read, ","))
		}
	}
	return nil
}

// Registry says where the schemas of values in the Confluent wire format are.
type Registry struct {
	URL      string
	AuthFile string // holds USER:PASSWORD, or a bearer token
	CAFile   string
	// Waiting, if set, hears of each failed attempt to reach the registry.
	Waiting func(error)
}

// Field is one of the values that a record can have.
type Field uint8

// The fields, and how many there are.
const (
	FieldSrc Field = iota
	FieldDst
	FieldTime
	FieldWeight
	FieldID
	FieldGraph
	FieldText
	FieldOp
	FieldObject
	FieldCount
)

var fieldNames = [FieldCount]string{"src", "dst", "time", "weight", "id", "graph", "text", "op", "object"}

func (f Field) String() string { return fieldNames[f] }

// Paths holds the paths that --field gave for each field. A field that was
// switched off has an empty list, and one that was not mentioned has nil.
type Paths [FieldCount][]string

// ParsePaths reads the values of --field.
func ParsePaths(specs []string) (Paths, error) {
	var r Paths
	for _, spec := range specs {
		name, path, found := strings.Cut(spec, "=")
		f := slices.Index(fieldNames[:], strings.TrimSpace(name))
		if !found || f < 0 {
			return r, fmt.Errorf("--field %q: want NAME=PATH, where NAME is one of %s", spec, strings.Join(fieldNames[:], ", "))
		}
		if r[f] == nil {
			r[f] = []string{}
		}
		path = strings.TrimPrefix(strings.TrimSpace(path), ".")
		if path != "" {
			r[f] = append(r[f], path)
		}
	}
	return r, nil
}

// withDefaults lets each unmentioned field keep its own name, unless another field took it.
func (r Paths) withDefaults() Paths {
	taken := slices.Concat(r[:]...)
	for f, name := range fieldNames {
		if r[f] == nil && !slices.Contains(taken, name) {
			r[f] = []string{name}
		}
	}
	return r
}
