package engine

// HistoryHeld returns the number of changes and lifecycle events in the graph's history.
func (e *Engine) HistoryHeld() (events int) {
	for _, l := range e.layers {
		if h, ok := l.(*historyLayer); ok {
			events += int(h.Changes.Seq - h.Changes.Dropped() + h.Lifecycle.Seq - h.Lifecycle.Dropped())
		}
	}
	return events
}
