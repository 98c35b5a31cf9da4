// Package topics is for services that read Shoal's output: it has the published
// events and a [Subscriber].
//
// Any other reader must use isolation level read_committed, or it will see
// events that never happened.
package topics

import (
	"shoal/internal/event"
	"shoal/internal/kafka"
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

// Lifecycle is a record of the lifecycle topic.
type Lifecycle = event.Lifecycle

// The values of a Lifecycle's Type, besides [Merge] and [Split].
const (
	Birth = event.Birth
	Death = event.Death
)

// Community is one side of a Lifecycle event.
type Community = event.Community

// Tie is one of the heaviest edges behind a merge or a Lifecycle event.
type Tie = event.Tie

// Ring is a record of the rings topic.
type Ring = event.Ring

// The values of a Ring's Kind.
const (
	LinkRing     = event.LinkRing
	CoactionRing = event.CoactionRing
)

// RingObject is something that the members of a Ring acted on together.
type RingObject = event.RingObject

// Member is a value of the members topic.
type Member = event.Member

// ErrReset ends a reader whose deployment is reset or restored: what it has read no longer
// holds. One that was not running at the time sees the Deployment of events change instead.
var ErrReset = kafka.ErrReset
