package api

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"time"

	"shoal/internal/view"
)

const (
	maxStreams = 256
	// heartbeat keeps proxies from closing a quiet stream, and finds dead readers.
	heartbeat = 15 * time.Second
)

var errTooManyStreams = errors.New("too many open streams: read the changes topic instead")

// streamChanges sends changes as server-sent events. Each reader pulls from
// the graph's recent changes at its own pace, so a slow one only gets a gap.
func (s *Server) streamChanges(w http.ResponseWriter, r *http.Request, g Graph) error {
	p := newParams(r)
	query := p.changeQuery()
	if id := r.Header.Get("Last-Event-ID"); id != "" {
		query.After = new(p.number("Last-Event-ID", id, 0, math.MaxInt64))
	}
	if err := p.done(); err != nil {
		return err
	}
	defer s.streams.Add(-1)
	if s.streams.Add(1) > maxStreams {
		return errTooManyStreams
	}
	ctx, cancel := context.WithTimeout(r.Context(), answerTimeout)
	defer cancel()
	page, err := g.Changes(ctx, query)
	if err != nil {
		return busyIfLate(err)
	}

	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Accel-Buffering", "no")
	// From here on an error can only end the stream, and the client reconnects.
	for err == nil && r.Method != http.MethodHead {
		writeEvents(w, page)
		if http.NewResponseController(w).Flush() != nil {
			break
		}
		if page.Next >= page.Seq {
			select {
			case <-page.Stale:
			case <-time.After(heartbeat):
			case <-r.Context().Done():
				return nil
			}
		}
		query.After, query.Limit = new(page.Next), 1000
		page, err = g.Changes(r.Context(), query)
	}
	return nil
}

// writeEvents leaves errors to the flush that follows.
func writeEvents(w io.Writer, page view.ChangePage) {
	if page.Missed {
		_, _ = fmt.Fprintf(w, "event: gap\ndata: {\"seq\":%d}\n\n", page.Seq)
	}
	for _, change := range page.Changes {
		_, _ = fmt.Fprintf(w, "id: %d\ndata: %s\n\n", change.Seq, change.RawMessage)
	}
	if len(page.Changes) == 0 {
		// An ID with no data is no event, but moves the point of resumption.
		_, _ = fmt.Fprintf(w, "id: %d\n\n", page.Next)
	}
}
