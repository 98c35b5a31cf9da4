package generate

import (
	"iter"
	"math"
	"math/rand/v2"
	"strconv"

	"shoal/internal/event"
)

// Repeats and removals draw on this many recent edges per vertex, up to a
// bound that keeps memory small.
const (
	recentPerVertex = 4
	maxRecent       = 1 << 20
)

// Stream is a planted graph and the events that reveal it.
type Stream struct {
	config  Config
	layout  layout
	numbers shuffle // from position to vertex number
	fame    shuffle // from a celebrity's rank to its position
	graphs  []string
}

// New checks config and lays out the communities.
func New(config Config) (*Stream, error) {
	if err := config.validate(); err != nil {
		return nil, err
	}
	random := rand.New(rand.NewPCG(config.Seed, 0))
	s := &Stream{
		config:  config,
		numbers: shuffle{uint64(config.Vertices), random.Uint64()},
		fame:    shuffle{uint64(config.Vertices), random.Uint64()},
		layout:  newLayout(config, random),
		graphs:  make([]string, config.Graphs),
	}
	if config.Graphs > 1 {
		for i := range s.graphs {
			s.graphs[i] = "g" + strconv.Itoa(i+1)
		}
	}
	return s, nil
}

// Events yields the stream from its start, unstamped. Each event is valid
// until the next.
func (s *Stream) Events() iter.Seq[*event.Event] {
	return func(yield func(*event.Event) bool) {
		r := run{Stream: s, random: rand.New(rand.NewPCG(s.config.Seed, 1))}
		for r.index < s.config.Events && yield(r.next()) {
			r.index++
		}
	}
}

// Truth yields every vertex that may appear, with its community at the end of
// the stream. Each name is valid until the next.
func (s *Stream) Truth() iter.Seq2[[]byte, int] {
	return func(yield func([]byte, int) bool) {
		var name []byte
		for position := range s.config.Vertices {
			label := s.layout.finalLabel(s.layout.communityOf(position))
			last := s.occupant(position, 1)
			for vertex := s.occupant(position, 0); vertex <= last; vertex += s.config.Vertices {
				name = s.appendVertex(name[:0], vertex)
				if !yield(name, label) {
					return
				}
			}
		}
	}
}

// occupant returns the vertex that holds a position. Positions change hands one after
// another, so turnover is steady.
func (s *Stream) occupant(position int, progress float64) int {
	number := s.numbers.of(position)
	generation := int(progress*s.config.Turnover + float64(number)/float64(s.config.Vertices))
	return generation*s.config.Vertices + number
}

func (s *Stream) appendVertex(dst []byte, vertex int) []byte {
	if s.config.Names {
		return appendName(dst, vertex, "-")
	}
	return strconv.AppendInt(dst, int64(vertex), 10)
}

type edge struct{ src, dst, community, graph, id int }

// run is one pass over a Stream.
type run struct {
	*Stream
	random *rand.Rand
	index  int
	recent []edge
	event  event.Event
}

func (r *run) next() *event.Event {
	switch {
	case len(r.recent) > 0 && r.chance(r.config.Removals):
		return r.removal(r.takeRecent())
	case len(r.recent) > 0 && r.chance(r.config.Repeats):
		repeat := r.recent[r.random.IntN(len(r.recent))]
		repeat.id = r.index
		return r.addition(repeat)
	default:
		fresh := r.newEdge()
		r.remember(fresh)
		return r.addition(fresh)
	}
}

func (r *run) chance(share float64) bool { return share > 0 && r.random.Float64() < share }

func (r *run) newEdge() edge {
	progress := float64(r.index) / float64(r.config.Events)
	src := r.random.IntN(r.config.Vertices)
	community := r.layout.communityOf(src)
	dst := src
	for dst == src {
		dst = r.target(community, progress)
	}
	return edge{
		src:       r.occupant(src, progress),
		dst:       r.occupant(dst, progress),
		community: community,
		graph:     r.random.IntN(r.config.Graphs),
		id:        r.index,
	}
}

// target draws the position that a member of community writes to.
func (r *run) target(community int, progress float64) int {
	if r.chance(r.config.Hubs) {
		return r.fame.of(r.zipf(r.config.Vertices))
	}
	if r.chance(r.config.Mixing) {
		return r.random.IntN(r.config.Vertices)
	}
	if r.chance(r.layout.closeness(community, progress) / 2) {
		community ^= 1
	}
	// A community's first positions are its popular members.
	first, end := r.layout.starts[community], r.layout.starts[community+1]
	u := r.random.Float64()
	return first + int(u*math.Sqrt(u)*float64(end-first))
}

// zipf draws a rank below n with a chance of about 1/(rank+1).
func (r *run) zipf(n int) int {
	return min(n, int(math.Pow(float64(n+1), r.random.Float64()))) - 1
}

func (r *run) remember(e edge) {
	switch {
	case r.config.Repeats == 0 && r.config.Removals == 0:
	case len(r.recent) < min(maxRecent, recentPerVertex*r.config.Vertices*r.config.Graphs):
		r.recent = append(r.recent, e)
	default:
		r.recent[r.random.IntN(len(r.recent))] = e
	}
}

func (r *run) takeRecent() edge {
	i, last := r.random.IntN(len(r.recent)), len(r.recent)-1
	taken := r.recent[i]
	r.recent[i], r.recent = r.recent[last], r.recent[:last]
	return taken
}

func (r *run) addition(e edge) *event.Event {
	added := r.describe(event.Add, e)
	added.Weight = 1
	if r.chance(r.config.Text) {
		added.Text = r.appendText(added.Text, e.community)
	}
	return added
}

func (r *run) removal(e edge) *event.Event {
	if r.config.IDs {
		return r.describe(event.RemoveID, e)
	}
	return r.describe(event.RemovePair, e)
}

// describe fills the run's one event, reusing its buffers.
func (r *run) describe(op event.Op, e edge) *event.Event {
	out := &r.event
	*out = event.Event{
		Op: op, Graph: r.graphs[e.graph],
		Src: out.Src[:0], Dst: out.Dst[:0], ID: out.ID[:0], Text: out.Text[:0],
	}
	if op != event.RemoveID {
		out.Src, out.Dst = r.appendVertex(out.Src, e.src), r.appendVertex(out.Dst, e.dst)
	}
	if r.config.IDs {
		out.ID = strconv.AppendInt(append(out.ID, 'e'), int64(e.id), 10)
	}
	if r.config.Rate > 0 {
		out.Time = r.config.Start.UnixMicro() + int64(float64(r.index)*1e6/r.config.Rate)
	}
	return out
}
