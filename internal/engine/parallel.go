package engine

import (
	"runtime"
	"sync"
)

const (
	// linksPerCore is the least work that pays for waking a core.
	linksPerCore = 1000
	// maxCores is about as many as a batch of refinements can keep busy.
	maxCores = 4
)

// inParallel is the graph's cluster.Options.Parallel.
func inParallel(links int, work func()) {
	var helpers sync.WaitGroup
	if links >= 2*linksPerCore {
		for range min(links/linksPerCore, runtime.GOMAXPROCS(0), maxCores) - 1 {
			helpers.Go(work)
		}
	}
	work()
	helpers.Wait()
}
