package cluster

import "sync/atomic"

// parallel is Options.Parallel.
type parallel func(links int, work func())

// each does numbered jobs, which together read about so many links, on as many cores as that is worth.
func (p parallel) each(jobs, links int, do func(job int)) {
	if p == nil || jobs <= 1 {
		for job := range jobs {
			do(job)
		}
		return
	}
	var dealt atomic.Int64
	p(links, func() {
		for job := int(dealt.Add(1)) - 1; job < jobs; job = int(dealt.Add(1)) - 1 {
			do(job)
		}
	})
}
