package cluster

// MaxVertices bounds the vertex numbers, so that a link fits four bytes.
const MaxVertices = 1 << (32 - countBits)

// cell is a link as its list holds it: the neighbour, and in the low bits the number
// of edges to it. A count of 0 says that the link's repeat has the number.
type cell uint32

const (
	countBits = 4
	maxCount  = 1<<countBits - 1
)

func cellOf(neighbour Vertex, count int) cell { return cell(neighbour)<<countBits | cell(count) }

func (c cell) neighbour() Vertex { return Vertex(c >> countBits) }

func (c cell) count() int { return int(c & maxCount) }

// Neighbours is a vertex's links. A link is all the edges between two vertices.
type Neighbours struct {
	cells   []cell
	weights []float32 // nil if each link weighs as much as it has edges
}

// Len returns the number of neighbours.
func (n Neighbours) Len() int { return len(n.cells) }

// At returns one neighbour, and the summed weight of the edges to it.
func (n Neighbours) At(i int) (Vertex, float32) { return n.cells[i].neighbour(), n.weight(i) }

// All yields what At returns for each neighbour.
func (n Neighbours) All(yield func(Vertex, float32) bool) {
	for i, c := range n.cells {
		weight := float32(c.count())
		if n.weights != nil {
			weight = n.weights[i]
		}
		if !yield(c.neighbour(), weight) {
			return
		}
	}
}

func (n Neighbours) weight(i int) float32 {
	if n.weights != nil {
		return n.weights[i]
	}
	return float32(n.cells[i].count())
}

// Frozen is a snapshot of a graph's links. Any goroutine may read it while the graph changes.
type Frozen struct{ pages []*page }

// Neighbours returns the links of v.
func (f Frozen) Neighbours(v Vertex) Neighbours {
	if int(v/pageVertices) >= len(f.pages) {
		return Neighbours{}
	}
	return f.pages[v/pageVertices].of(v)
}
