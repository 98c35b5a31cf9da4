// Package topics is for services that read Shoal's output: it has the published
// events and a [Subscriber].
//
// Any other reader must use isolation level read_committed, or it will see
// events that never happened.
package topics

import (
	"shoal/internal/event"
	"shoal/internal/wire"
)

// Change is a record of the changes and merges topics.
type Change = event.Change

// The values of a Change's Type.
const (
	Merge = event.Merge
	Join  = event.Join
	Move  = event.Move
	Split = event.Split
	Leave = event.Leave
)

// Member is a value of the members topic.
type Member = event.Member

// Name is a deployment's name, the prefix of its topics and groups.
type Name = wire.Name

// DefaultName is the name of a deployment that was given none.
const DefaultName = wire.DefaultName
