package engine

// HistoryHeld returns the number of changes and lifecycle events in the graph's history.
func (e *Engine) HistoryHeld() int {
	h := layerOf[historyLayer](e)
	if h == nil {
		return 0
	}
	return int(h.Changes.Seq - h.Changes.Dropped() + h.Lifecycle.Seq - h.Lifecycle.Dropped())
}
