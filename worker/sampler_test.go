package worker

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// The client holds a commit back in the same way for as long as its group rebalances.
func TestBlocksDoNotWaitForAnOffsetCommit(t *testing.T) {
	r := newRig(t)
	// The session must outlast the hold, since heartbeats may queue behind it.
	r.config.SessionTimeout = 2 * patience
	held, release := make(chan struct{}), make(chan struct{})
	r.broker.ControlKey(kmsg.OffsetCommit.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		if request.(*kmsg.OffsetCommitRequest).Group == name.SamplerGroup() && !closed(release) {
			if !closed(held) {
				close(held)
			}
			r.broker.SleepControl(func() { <-release })
		}
		return nil, nil, false
	})
	func() {
		defer close(release)
		r.start()
		r.eventually(func(c *assert.CollectT) { require.True(c, closed(held)) })
		r.send(0, edges(0, 10, "")...)
		r.requireRetained(10)
	}()
	r.eventually(func(c *assert.CollectT) {
		offsets, err := kadm.NewClient(r.client).FetchOffsets(t.Context(), name.SamplerGroup())
		require.NoError(c, err)
		require.EqualValues(c, 10, offsets[name.Edges()][0].At)
	})
}
