package cluster

// Kind says what a Change did.
type Kind uint8

// The kinds of change.
const (
	Merge Kind = iota // all of From goes into Into, and From ends
	Join              // new vertices enter Into, which may be new
	Move              // Members go from From to Into
	Split             // Members go from From to the new Into
	Leave             // Members have no link left
)

func (k Kind) String() string { return [...]string{"merge", "join", "move", "split", "leave"}[k] }

// Change is one difference between two steps' clusterings. Applied in order,
// a step's changes turn the old membership into the new.
type Change struct {
	Kind       Kind
	From, Into ID
	Members    []Vertex
	Size       int // of Into after a merge
}
