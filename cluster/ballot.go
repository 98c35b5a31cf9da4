package cluster

// VoteSlots is how many votes a vertex can hold.
const VoteSlots = 4

// Ballot is a vertex's votes. It fills from the first slot.
type Ballot [VoteSlots]Vote

// Vote is the summed weight of discarded edges from a vertex. It names their other
// end for as long as the ballot has room, since that shows where a cluster could be
// split. When room runs out, the votes for one cluster fold into one that names its anchor.
type Vote struct {
	Target Target
	Weight float32 // 0 in an empty slot
}

// Target is a neighbour or an anchor, and the epoch in which the vote last grew.
type Target uint32

// Anchor stands for a cluster in votes. When clusters merge, their anchors come to
// stand for the whole, so no vote has to be found and rewritten.
type Anchor uint32

const (
	isAnchor   = MaxVertices
	epochShift = 29
	epochs     = 1 << (32 - epochShift)

	// VoteEpochs is how many epochs a vote outlives the one in which it was cast.
	// Of the two further values of a stamp, one is being cleared away.
	VoteEpochs = epochs - 2
)

// Neighbour returns the vertex that the vote names, if it names one.
func (t Target) Neighbour() (Vertex, bool) { return Vertex(t % isAnchor), t&isAnchor == 0 }

// Anchor is valid if the vote names no neighbour.
func (t Target) Anchor() Anchor { return Anchor(t % isAnchor) }

// plain returns the target without its epoch.
func (t Target) plain() Target { return t % (1 << epochShift) }

func (t Target) castIn(epoch int) Target { return t.plain() | Target(epoch)<<epochShift }

// age returns how many epochs ago the vote last grew.
func (t Target) age(epoch int) int { return (epoch - int(t>>epochShift)) & (epochs - 1) }

// Votes returns the slots in use.
func (b *Ballot) Votes() []Vote {
	used := 0
	for used < VoteSlots && b[used].Weight > 0 {
		used++
	}
	return b[:used]
}

func (b *Ballot) total() (sum float64) {
	for _, vote := range b {
		sum += float64(vote.Weight)
	}
	return sum
}
