package harness

// snapshots reads the graphs in a stopped worker's data directory. Until there
// is a store to read it finds none, and so every check fails.
func (w *Worker) snapshots() map[string]snapshot { return nil }
