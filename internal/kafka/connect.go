// Package kafka is what workers, commands and subscribers need of the brokers:
// connecting, setting up a deployment's topics, listing offsets and scanning.
//
// A function that takes a client may make further clients from its options, so
// the client must be one that neither consumes nor has a transactional ID.
package kafka

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"strings"
	"syscall"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"shoal/internal/retry"
)

// Connection says how to reach the brokers. Its errors name the flags that fill it.
type Connection struct {
	Brokers []string
	// Timeout is how long Connect tries for a broker.
	Timeout time.Duration
	TLS     TLS
	SASL    SASL
}

// Connect returns a client once a broker has answered it.
func (c *Connection) Connect(ctx context.Context) (*kgo.Client, error) {
	options, err := c.options()
	if err != nil {
		return nil, err
	}
	client, err := kgo.NewClient(options...)
	if err != nil {
		return nil, fmt.Errorf("--brokers: %w", err)
	}
	ctx, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	var last error // says more than that the time is up
	starting := retry.Policy{
		If:      func(err error) bool { return !isUntrusted(err) && !isRefusal(err) },
		Pause:   200 * time.Millisecond,
		OnRetry: func(_ int, err error) { last = err },
	}
	if err = starting.Do(ctx, func() error { return client.Ping(ctx) }); err == nil {
		return client, nil
	}
	client.Close()
	if ctx.Err() != nil {
		err = cmp.Or(last, err)
	}
	return nil, fmt.Errorf("cannot reach Kafka at %s: %w (%s)", strings.Join(c.Brokers, ","), err, connectHint(err))
}

func (c *Connection) options() ([]kgo.Opt, error) {
	if len(c.Brokers) == 0 {
		return nil, errors.New("--brokers needs at least one host:port")
	}
	options := []kgo.Opt{
		kgo.SeedBrokers(c.Brokers...),
		kgo.ClientID("shoal"),
		kgo.DisableClientMetrics(),
		// The default, five seconds, would delay every new topic and new leader.
		kgo.MetadataMinAge(100 * time.Millisecond),
	}
	if c.TLS != (TLS{}) {
		config, err := c.TLS.config()
		if err != nil {
			return nil, err
		}
		options = append(options, kgo.DialTLSConfig(config))
	}
	if c.SASL != (SASL{}) {
		mechanism, err := c.SASL.mechanism()
		if err != nil {
			return nil, err
		}
		options = append(options, kgo.SASL(mechanism))
	}
	return options, nil
}

func isUntrusted(err error) bool { return errors.As(err, new(*tls.CertificateVerificationError)) }

// isRefusal reports whether a broker was reached, and answered with an error.
func isRefusal(err error) bool { return errors.As(err, new(*kerr.Error)) }

func connectHint(err error) string {
	switch {
	case isUntrusted(err):
		return "name the brokers' authority with --tls-ca"
	case isRefusal(err):
		return "check --sasl, --sasl-user and the password"
	case errors.Is(err, io.EOF), errors.Is(err, syscall.ECONNRESET), strings.Contains(err.Error(), "tls"):
		return "check the --tls and --sasl flags against the broker's listener"
	}
	return "check --brokers, and that a broker is running"
}
