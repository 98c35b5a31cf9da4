package worker

import (
	"context"
	"errors"
	"math/rand/v2"
	"net"
	"slices"
	"time"

	"shoal/internal/kafka"
	"shoal/internal/wire"

	"github.com/rs/zerolog"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
)

// fatalError marks an error that stops the worker.
type fatalError struct{ error }

func (f fatalError) Unwrap() error { return f.error }

func fatal(err error) error {
	if err == nil {
		return nil
	}
	return fatalError{err}
}

// lasting are the errors of other packages that only an operator can mend.
var lasting = []error{
	wire.ErrFormat, kafka.ErrReplaced,
	kerr.TopicAuthorizationFailed, kerr.GroupAuthorizationFailed, kerr.ClusterAuthorizationFailed,
	kerr.TransactionalIDAuthorizationFailed, kerr.SaslAuthenticationFailed,
	kerr.InvalidSessionTimeout, kerr.InvalidTransactionTimeout, kerr.InconsistentGroupProtocol,
	kerr.MessageTooLarge, kerr.RecordListTooLarge,
}

func isFatal(err error) bool {
	_, marked := errors.AsType[fatalError](err)
	return marked || slices.ContainsFunc(lasting, func(target error) bool { return errors.Is(err, target) })
}

// isOutage reports whether a request failed for want of a broker to answer it.
func isOutage(err error) bool {
	// ShardErrors hides its causes from errors.Is.
	if shards, ok := errors.AsType[*kadm.ShardErrors](err); ok {
		return slices.ContainsFunc(shards.Errs, func(shard kadm.ShardError) bool { return isOutage(shard.Err) })
	}
	_, network := errors.AsType[*net.OpError](err)
	_, closed := errors.AsType[*kgo.ErrFirstReadEOF](err)
	return network || closed || kgo.IsRetryableBrokerErr(err)
}

const (
	firstBackoff = 50 * time.Millisecond
	maxBackoff   = 2 * time.Second
)

// persist starts attempt again whenever it fails, until ctx ends or the error is fatal.
func persist(ctx context.Context, log zerolog.Logger, attempt func(context.Context) error) error {
	for backoff := firstBackoff; ; backoff = min(2*backoff, maxBackoff) {
		began := time.Now()
		err := attempt(ctx)
		if isFatal(err) {
			return err
		}
		if ctx.Err() != nil {
			return nil //nolint:nilerr // stopping is what broke the attempt off
		}
		log.Warn().Err(err).Msg("starting again from what is committed")
		if time.Since(began) > 5*maxBackoff {
			backoff = firstBackoff
		}
		// The jitter parts two owners that keep fencing each other.
		if !pause(ctx, backoff+rand.N(backoff)) {
			return nil
		}
	}
}

// pause waits, and reports whether ctx is still alive.
func pause(ctx context.Context, d time.Duration) bool {
	if d > 0 {
		select {
		case <-ctx.Done():
		case <-time.After(d):
		}
	}
	return ctx.Err() == nil
}

// stopGrace is how long work in flight may go on after a stop.
const stopGrace = 5 * time.Second

// outlast returns a context that ends stopGrace after ctx does.
func outlast(ctx context.Context) (context.Context, context.CancelFunc) {
	longer, cancel := context.WithCancel(context.WithoutCancel(ctx))
	detach := context.AfterFunc(ctx, func() {
		pause(longer, stopGrace)
		cancel()
	})
	return longer, func() {
		detach()
		cancel()
	}
}

// flight is one piece of work that overlaps with the preparation of the next.
// The zero value has landed.
type flight struct {
	done chan struct{}
	err  error
}

// wait returns the outcome of the last flight. A failure is for good.
func (f *flight) wait() error {
	if f.done != nil {
		<-f.done
	}
	return f.err
}

// start begins work once the last flight has landed, and only if it succeeded.
func (f *flight) start(work func() error) error {
	if err := f.wait(); err != nil {
		return err
	}
	done := make(chan struct{})
	f.done = done
	go func() {
		defer close(done)
		f.err = work()
	}()
	return nil
}

// underWay reports whether wait would block.
func (f *flight) underWay() bool { return f.done != nil && !closed(f.done) }

func closed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}
