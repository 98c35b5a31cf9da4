package wire

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kbin"
)

// FormatVersion leads every internal record.
const FormatVersion = 1

// ErrFormat marks an internal record that this release cannot read.
var ErrFormat = errors.New("unreadable format")

// CheckVersion refuses a stored format other than the known one.
func CheckVersion(what string, found, known int) error {
	if found == known {
		return nil
	}
	return fmt.Errorf("%w: %s has format version %d and this release knows version %d: "+
		"run the release that wrote it, or start afresh with 'shoal reset'", ErrFormat, what, found, known)
}

// Damaged returns the error for an internal record that does not parse.
func Damaged(what string) error {
	return fmt.Errorf("%w: %s is damaged, or Shoal did not write it: start afresh with 'shoal reset'", ErrFormat, what)
}

// Mark says how much of an origin an owner has applied.
type Mark struct {
	Origin
	// Next is the first offset that it has not.
	Next int64
	// Time is the origin's clock, in Unix microseconds.
	Time int64
}

func (m *Mark) appendTo(dst []byte) []byte {
	dst = kbin.AppendVarint(kbin.AppendUuid(kbin.AppendVarintString(dst, m.Topic), m.ID), m.Partition)
	return kbin.AppendVarlong(kbin.AppendVarlong(dst, m.Next), m.Time)
}

func readMark(r *kbin.Reader) Mark {
	return Mark{Origin{r.VarintString(), r.Uuid(), r.Varint()}, r.Varlong(), r.Varlong()}
}

// AppendMarks encodes marks for [ReadMarks].
func AppendMarks(dst []byte, marks []Mark) []byte {
	dst = kbin.AppendUvarint(dst, uint32(len(marks)))
	for i := range marks {
		dst = marks[i].appendTo(dst)
	}
	return dst
}

// ReadMarks decodes marks. It leaves any error in the reader.
func ReadMarks(r *kbin.Reader) (marks []Mark) {
	for n := r.Uvarint(); n > 0 && r.Ok(); n-- {
		marks = append(marks, readMark(r))
	}
	return marks
}

// GraphStatus is a graph as of its last commit.
type GraphStatus struct {
	Name      string  `json:"name"`
	Retained  int64   `json:"retained"`
	Vertices  int64   `json:"vertices"`
	Clusters  int64   `json:"clusters"`
	Threshold float64 `json:"threshold"`
	Seq       uint64  `json:"seq"`
}

// Progress is an owner as of its last commit.
type Progress struct {
	Partition int32
	// Busy is set while work remains that needs no more input.
	Busy bool
	// Inputs are the topics that its worker reads.
	Inputs []string
	Marks  []Mark
}

// The kinds of key in the thresholds topic, each followed by a slash and a name.
const (
	DeploymentKey = "deployment"
	graphKey      = "graph"
	ownerKey      = "owner"
)

// Encode returns the status as a record of the thresholds topic.
func (g *GraphStatus) Encode() (key, value []byte) {
	value = append(make([]byte, 0, 32), FormatVersion)
	for _, n := range [...]int64{g.Retained, g.Vertices, g.Clusters, int64(g.Seq)} {
		value = kbin.AppendVarlong(value, n)
	}
	return []byte(graphKey + "/" + g.Name), kbin.AppendFloat64(value, g.Threshold)
}

// Encode returns the progress as a record of the thresholds topic.
func (p *Progress) Encode() (key, value []byte) {
	value = kbin.AppendBool(kbin.AppendVarint([]byte{FormatVersion}, p.Partition), p.Busy)
	value = kbin.AppendUvarint(value, uint32(len(p.Inputs)))
	for _, input := range p.Inputs {
		value = kbin.AppendVarintString(value, input)
	}
	return []byte(ownerKey + "/" + strconv.Itoa(int(p.Partition))), AppendMarks(value, p.Marks)
}

// Board is the thresholds topic, folded: what owners tell samplers and operators.
type Board struct {
	Graphs map[string]GraphStatus
	Owners map[int32]Progress
	// Next is the offset after the last record applied.
	Next int64
	// OnGraph, if set, hears of each status that is applied.
	OnGraph func(GraphStatus)
}

// NewBoard returns an empty board.
func NewBoard() *Board {
	return &Board{Graphs: map[string]GraphStatus{}, Owners: map[int32]Progress{}}
}

// Apply folds in the next record of the thresholds topic. It passes over
// keys of other kinds, such as a transaction marker's.
func (b *Board) Apply(offset int64, key, value []byte) error {
	b.Next = offset + 1
	kind, name, _ := strings.Cut(string(key), "/")
	if kind != graphKey && kind != ownerKey {
		return nil
	}
	const what = "a record of the thresholds topic"
	r := &kbin.Reader{Src: value}
	if err := CheckVersion(what, int(r.Int8()), FormatVersion); err != nil {
		return err
	}
	if kind == graphKey {
		graph := GraphStatus{Name: name, Retained: r.Varlong(), Vertices: r.Varlong(), Clusters: r.Varlong(),
			Seq: uint64(r.Varlong()), Threshold: r.Float64()}
		if !r.Ok() || !(graph.Threshold >= 0 && graph.Threshold <= 1) {
			return Damaged(what)
		}
		if b.Graphs[name] = graph; b.OnGraph != nil {
			b.OnGraph(graph)
		}
		return nil
	}
	progress := Progress{Partition: r.Varint(), Busy: r.Bool()}
	for n := r.Uvarint(); n > 0 && r.Ok(); n-- {
		progress.Inputs = append(progress.Inputs, r.VarintString())
	}
	if progress.Marks = ReadMarks(r); !r.Ok() {
		return Damaged(what)
	}
	b.Owners[progress.Partition] = progress
	return nil
}

// Applied returns, for each origin that all the owners have heard from, the
// first offset that some owner has not applied.
func (b *Board) Applied(owners int32) Offsets {
	applied, heard := Offsets{}, map[Origin]int32{}
	for _, progress := range b.Owners {
		for _, mark := range progress.Marks {
			if heard[mark.Origin]++; heard[mark.Origin] == 1 || mark.Next < applied[mark.Origin] {
				applied[mark.Origin] = mark.Next
			}
		}
	}
	for origin, count := range heard {
		if count < owners {
			delete(applied, origin)
		}
	}
	return applied
}

// Inputs lists the topics that any owner's worker reads.
func (b *Board) Inputs() (inputs []string) {
	for _, progress := range b.Owners {
		inputs = append(inputs, progress.Inputs...)
	}
	slices.Sort(inputs)
	return slices.Compact(inputs)
}

// Lag counts the input offsets that some owner has not applied. With none, it
// is 1 if an owner is busy.
func (b *Board) Lag(owners int32, starts, ends Offsets) (lag int64) {
	applied := b.Applied(owners)
	for origin, end := range ends {
		next, known := applied[origin]
		if !known {
			next = starts[origin]
		}
		lag += max(0, end-next)
	}
	for _, progress := range b.Owners {
		if progress.Busy {
			lag = max(lag, 1)
		}
	}
	return lag
}
