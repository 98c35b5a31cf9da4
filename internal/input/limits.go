package input

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Limits on one record. Past any of them the record is rejected.
const (
	MaxRecordBytes = 8 << 20
	MaxDepth       = 128
	MaxNameBytes   = 1024 // of src, dst and id
	MaxGraphBytes  = 128
	MaxTextBytes   = 256 << 10
	MaxEvents      = 10_000 // the length of a dst list, and all that a mapping gives for one record
	MaxWeight      = 1e12
	// MaxEventBytes bounds the names and text of one record's events, so that
	// they always fit one Kafka batch. A list's src and id count once.
	MaxEventBytes = 512 << 10
)

// The reasons for a Rejection.
const (
	ReasonMalformed   = "malformed"
	ReasonMissing     = "missing_field"
	ReasonInvalid     = "invalid_field"
	ReasonLimit       = "over_limit"
	ReasonFuture      = "future_time"
	ReasonMapping     = "mapping_failed"
	ReasonSchema      = "unknown_schema"
	ReasonUnsupported = "unsupported_format"
)

// Rejection says why one record cannot be read. Other records are unaffected.
type Rejection struct { //nolint:errname // a verdict on a record, named as the rejected topic is
	Reason  string // one of the Reason constants
	Message string // short, and safe to print
}

func (r *Rejection) Error() string { return r.Message }

func reject(reason, format string, args ...any) error {
	return &Rejection{Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// excerpt quotes the start of a user's value for a message.
func excerpt[T string | []byte](value T) string {
	const most = 60
	if len(value) > most {
		return strconv.Quote(strings.ToValidUTF8(string(value[:most]), "")) + "..."
	}
	return strconv.Quote(string(value))
}

// Skips counts what was readable but gave no edge.
type Skips struct {
	Tombstones  int64
	SelfLoops   int64
	NonPositive int64 // edges with a weight of zero or less
	EmptyTexts  int64 // records with an empty text and no dst
	Unmapped    int64 // records for which the mapping gave nothing
}

// Sub returns what was skipped since the earlier counts.
func (s Skips) Sub(earlier Skips) Skips {
	return Skips{
		Tombstones:  s.Tombstones - earlier.Tombstones,
		SelfLoops:   s.SelfLoops - earlier.SelfLoops,
		NonPositive: s.NonPositive - earlier.NonPositive,
		EmptyTexts:  s.EmptyTexts - earlier.EmptyTexts,
		Unmapped:    s.Unmapped - earlier.Unmapped,
	}
}

// String lists the counts that are not zero.
func (s Skips) String() string {
	return joinCounts(
		count(s.Tombstones, "tombstone", ""),
		count(s.SelfLoops, "self-loop", ""),
		count(s.NonPositive, "edge", " without a positive weight"),
		count(s.EmptyTexts, "empty text", ""),
		count(s.Unmapped, "record", " that the mapping gave nothing for"),
	)
}

// count gives "1 noun rest" or "2 nouns rest", and nothing for zero.
func count(n int64, noun, rest string) string {
	switch n {
	case 0:
		return ""
	case 1:
		return "1 " + noun + rest
	}
	return fmt.Sprintf("%d %ss%s", n, noun, rest)
}

func joinCounts(counts ...string) string {
	return strings.Join(slices.DeleteFunc(counts, func(c string) bool { return c == "" }), ", ")
}
