package topics

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kgo"
)

// formatVersion leads every internal record.
const formatVersion = 1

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
	deploymentKey = "deployment"
	graphKey      = "graph"
	ownerKey      = "owner"
)

// Encode returns the status as a record of the thresholds topic.
func (g *GraphStatus) Encode() (key, value []byte) {
	value = append(make([]byte, 0, 32), formatVersion)
	for _, n := range [...]int64{g.Retained, g.Vertices, g.Clusters, int64(g.Seq)} {
		value = kbin.AppendVarlong(value, n)
	}
	return []byte(graphKey + "/" + g.Name), kbin.AppendFloat64(value, g.Threshold)
}

// Encode returns the progress as a record of the thresholds topic.
func (p *Progress) Encode() (key, value []byte) {
	value = kbin.AppendBool(kbin.AppendVarint([]byte{formatVersion}, p.Partition), p.Busy)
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

// ReadBoard reads the board as far as it is stable, waiting for no transaction.
func ReadBoard(ctx context.Context, client *kgo.Client, name Name) (*Board, error) {
	ends, err := StableOffsets(ctx, client, name.Thresholds())
	if err != nil {
		return nil, err
	}
	board := NewBoard()
	return board, scanBoard(ctx, client, ends, board.Apply)
}

// errEnough ends a scan early.
var errEnough = errors.New("enough")

// scanBoard stops at the end even inside a transaction. Owners share the
// board's one partition, so the stable offset may lie inside one.
func scanBoard(ctx context.Context, client *kgo.Client, ends Offsets, visit func(*kgo.Record) error, extra ...kgo.Opt) error {
	var end int64
	first := Offsets{}
	for origin, offset := range ends {
		if origin.Partition == 0 {
			first[origin], end = offset, offset
		}
	}
	_, err := Scan(ctx, append(append([]kgo.Opt{}, client.Opts()...), extra...), first, func(record *kgo.Record) error {
		if err := visit(record); err != nil || record.Offset+1 < end {
			return err
		}
		return errEnough
	})
	if errors.Is(err, errEnough) {
		return nil
	}
	return err
}

// Apply folds in the next record of the thresholds topic.
func (b *Board) Apply(record *kgo.Record) error {
	b.Next = record.Offset + 1
	kind, name, _ := strings.Cut(string(record.Key), "/")
	if record.Attrs.IsControl() || kind != graphKey && kind != ownerKey {
		return nil
	}
	const what = "a record of the thresholds topic"
	r := &kbin.Reader{Src: record.Value}
	if err := CheckVersion(what, int(r.Int8()), formatVersion); err != nil {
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
