package input

import (
	"strconv"
	"time"

	"shoal/internal/event"
	"shoal/internal/output"
)

// FirstRecord returns the events of the first record among events.
func FirstRecord(events []event.Event) []event.Event {
	n := 1
	for n < len(events) && events[n].Continues {
		n++
	}
	return events[:n]
}

// AppendRecord appends one record's events in Shoal's own JSON. It leaves out
// a time of event.NoTime, and whatever has its default value.
func AppendRecord(dst []byte, record []event.Event) []byte {
	e := &record[0]
	start := len(dst)
	switch e.Op {
	case event.RemoveID, event.RemovePair:
		dst = append(dst, `,"op":"remove"`...)
	case event.Erase:
		dst = append(dst, `,"op":"erase"`...)
	}
	dst = appendMember(dst, `,"src":`, e.Src)
	if len(record) == 1 && (len(e.Dst) > 0 || e.Op != event.Add) {
		dst = appendMember(dst, `,"dst":`, e.Dst)
	} else {
		dst = append(dst, `,"dst":[`...)
		dst = appendMember(dst, "", e.Dst)
		for i := range record[1:] {
			dst = appendMember(dst, ",", record[i+1].Dst)
		}
		dst = append(dst, ']')
	}
	if e.Time != event.NoTime {
		dst = append(time.UnixMicro(e.Time).UTC().AppendFormat(append(dst, `,"time":"`...), time.RFC3339Nano), '"')
	}
	if len(e.Dst) > 0 && e.Op == event.Add && e.Weight != 1 {
		dst = strconv.AppendFloat(append(dst, `,"weight":`...), float64(e.Weight), 'g', -1, 32)
	}
	dst = appendMember(dst, `,"id":`, e.ID)
	dst = appendMember(dst, `,"graph":`, e.Graph)
	dst = appendMember(dst, `,"text":`, e.Text)
	dst[start] = '{' // in place of the first comma
	return append(dst, '}')
}

func appendMember[T string | []byte](dst []byte, prefix string, value T) []byte {
	if len(value) == 0 {
		return dst
	}
	return output.AppendJSON(append(dst, prefix...), value)
}
