package engine

import (
	"strconv"
	"time"

	"shoal/cluster"
	"shoal/internal/output"
)

// Kind says what a Change did. Its String is the event's "type".
type Kind = cluster.Kind

// The kinds of change.
const (
	Merge = cluster.Merge
	Join  = cluster.Join
	Move  = cluster.Move
	Split = cluster.Split
	Leave = cluster.Leave
)

// A list of members goes on in a further change after this many names or bytes.
// Escaped, the longest then still fits a Kafka record.
const (
	maxMembers     = 1000
	maxMemberBytes = 64 << 10
)

// Change is one event of a graph's change stream.
type Change struct {
	Kind       Kind
	Seq        uint64
	Time       int64 // Unix microseconds
	From, Into uint64
	Members    []string // of all kinds but Merge

	// Of a Merge only.
	FromSize, Size, Edges int
	Threshold             float64

	// A step's changes share their time, so it is formatted once.
	timeText []byte
	timeOf   int64
}

// publish numbers a change of the clustering, names its members and emits it.
func (e *Engine) publish(c *cluster.Change) {
	e.unsaved.placed(c, &e.names)
	out := &e.change
	out.Kind, out.Time, out.From, out.Into = c.Kind, e.now(), uint64(c.From), uint64(c.Into)
	out.Members, out.FromSize, out.Size, out.Edges, out.Threshold = out.Members[:0], 0, 0, 0, 0
	if c.Kind == Merge {
		e.stats.Merges++
	}
	if c.Kind == Split {
		e.stats.Splits++
	}
	if e.emit == nil {
		e.stats.Seq++
		return
	}
	if c.Kind == Merge {
		out.FromSize, out.Size, out.Edges, out.Threshold = len(c.Members), c.Size, e.graph.Joining(c), float64(e.Threshold())
		e.emitNext()
		return
	}
	bytes := 0
	for i, v := range c.Members {
		name := e.names.of(v)
		out.Members, bytes = append(out.Members, name), bytes+len(name)
		if i == len(c.Members)-1 || len(out.Members) == maxMembers || bytes >= maxMemberBytes {
			e.emitNext()
			out.Members, bytes = out.Members[:0], 0
		}
	}
}

func (e *Engine) emitNext() {
	e.stats.Seq++
	e.change.Seq = e.stats.Seq
	e.emit(&e.change)
}

// AppendJSON appends the change as it stands in the changes topic.
func (c *Change) AppendJSON(dst []byte, graph string) []byte {
	if c.timeText == nil || c.timeOf != c.Time {
		c.timeText, c.timeOf = time.UnixMicro(c.Time).UTC().AppendFormat(nil, time.RFC3339Nano), c.Time
	}
	dst = append(append(dst, `{"type":"`...), c.Kind.String()...)
	dst = output.AppendJSON(append(dst, `","graph":`...), graph)
	dst = strconv.AppendUint(append(dst, `,"seq":`...), c.Seq, 10)
	dst = append(append(append(dst, `,"time":"`...), c.timeText...), '"')
	if c.Kind != Join {
		dst = strconv.AppendUint(append(dst, `,"from":`...), c.From, 10)
	}
	if c.Kind != Leave {
		dst = strconv.AppendUint(append(dst, `,"into":`...), c.Into, 10)
	}
	if c.Kind == Merge {
		dst = strconv.AppendInt(append(dst, `,"from_size":`...), int64(c.FromSize), 10)
		dst = strconv.AppendInt(append(dst, `,"size":`...), int64(c.Size), 10)
		dst = strconv.AppendInt(append(dst, `,"edges":`...), int64(c.Edges), 10)
		return append(strconv.AppendFloat(append(dst, `,"threshold":`...), c.Threshold, 'g', -1, 64), '}')
	}
	dst = append(dst, `,"members":[`...)
	for i, name := range c.Members {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = output.AppendJSON(dst, name)
	}
	return append(dst, "]}"...)
}
