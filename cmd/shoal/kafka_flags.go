package main

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"
	"time"

	"shoal/internal/kafka"
	"shoal/internal/wire"

	"github.com/spf13/pflag"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"
)

// passwordVariable has no flag, which would show it in the process list.
const passwordVariable = "SHOAL_SASL_PASSWORD" //nolint:gosec // the name, not the secret

// kafkaFlags say which deployment a command works on, and how to reach it.
type kafkaFlags struct {
	brokers        []string
	name           wire.Name
	connectTimeout time.Duration
	// waiting, if set, is told that a command is waiting for the first worker to start.
	waiting io.Writer

	tls                           bool
	caFile, certFile, keyFile     string
	mechanism, user, passwordFile string
}

func addKafkaFlags(flags *pflag.FlagSet, k *kafkaFlags) {
	flags.StringSliceVar(&k.brokers, "brokers", []string{"localhost:9092"}, "Kafka or Redpanda brokers, as host:port")
	flags.StringVar((*string)(&k.name), "name", string(wire.DefaultName), "the deployment's name, which prefixes its topics and groups")
	flags.DurationVar(&k.connectTimeout, "connect-timeout", 5*time.Second, "how long to try for a broker at the start")
	flags.BoolVar(&k.tls, "tls", false, "connect with TLS; any other --tls flag implies it")
	flags.StringVar(&k.caFile, "tls-ca", "", "PEM `file` of the authorities to trust instead of the system's")
	flags.StringVar(&k.certFile, "tls-cert", "", "PEM `file` of the client's certificate, for mutual TLS")
	flags.StringVar(&k.keyFile, "tls-key", "", "PEM `file` of that certificate's key")
	flags.StringVar(&k.mechanism, "sasl", "", "SASL `mechanism`: plain, scram-sha-256 or scram-sha-512")
	flags.StringVar(&k.user, "sasl-user", "", "SASL user `name`")
	flags.StringVar(&k.passwordFile, "sasl-password-file", "", "`file` that holds the SASL password; or set "+passwordVariable)
}

// addInputTopicsFlag adds --input. Read it with [kafkaFlags.inputs].
func addInputTopicsFlag(flags *pflag.FlagSet, inputs *[]string) {
	flags.StringSliceVar(inputs, "input", nil, "input `topics` (default NAME.edges)")
}

// inputs returns the given topics without repeats, or the default one.
func (k *kafkaFlags) inputs(given []string) []string {
	if inputs := trimmedSet(given); len(inputs) > 0 {
		return inputs
	}
	return []string{k.name.Edges()}
}

// trimmedSet cleans a list as people type it: "a, b,".
func trimmedSet(items []string) (set []string) {
	seen := map[string]bool{"": true}
	for _, item := range items {
		if item = strings.TrimSpace(item); !seen[item] {
			seen[item], set = true, append(set, item)
		}
	}
	return set
}

// connect returns a client once a broker has answered it. Its Opts serve to
// make further clients.
func (k *kafkaFlags) connect(ctx context.Context) (*kgo.Client, error) {
	options, err := k.options()
	if err != nil {
		return nil, err
	}
	client, err := kgo.NewClient(options...)
	if err != nil {
		return nil, fmt.Errorf("--brokers: %w", err)
	}
	if err := k.awaitBroker(ctx, client); err != nil {
		client.Close()
		return nil, fmt.Errorf("cannot reach Kafka at %s: %w%s", strings.Join(k.brokers, ","), err, connectHint(err))
	}
	return client, nil
}

// awaitBroker keeps trying while the broker may only be starting.
func (k *kafkaFlags) awaitBroker(ctx context.Context, client *kgo.Client) error {
	ctx, cancel := context.WithTimeout(ctx, k.connectTimeout)
	defer cancel()
	var last error
	for {
		err := client.Ping(ctx)
		if last == nil || ctx.Err() == nil {
			last = err
		}
		_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
		if _, refused := errors.AsType[*kerr.Error](err); err == nil || refused || untrusted {
			return err
		}
		if sleep(ctx, 200*time.Millisecond) != nil {
			return last
		}
	}
}

func connectHint(err error) string {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, refused := errors.AsType[*kerr.Error](err)
	switch {
	case untrusted:
		return " (name the brokers' authority with --tls-ca)"
	case refused:
		return " (check --sasl, --sasl-user and the password)"
	case errors.Is(err, io.EOF), errors.Is(err, syscall.ECONNRESET), strings.Contains(err.Error(), "tls"):
		return " (check the --tls and --sasl flags against the broker's listener)"
	}
	return " (check --brokers, and that a broker is running)"
}

func (k *kafkaFlags) options() ([]kgo.Opt, error) {
	if err := k.name.Validate(); err != nil {
		return nil, fmt.Errorf("--name: %w", err)
	}
	if k.brokers = trimmedSet(k.brokers); len(k.brokers) == 0 {
		return nil, errors.New("--brokers needs at least one host:port")
	}
	options := []kgo.Opt{
		kgo.SeedBrokers(k.brokers...),
		kgo.ClientID("shoal"),
		kgo.DisableClientMetrics(),
		// The default, five seconds, would delay every new topic and new leader.
		kgo.MetadataMinAge(100 * time.Millisecond),
	}
	if k.tls || k.caFile != "" || k.certFile != "" || k.keyFile != "" {
		config, err := k.tlsConfig()
		if err != nil {
			return nil, err
		}
		options = append(options, kgo.DialTLSConfig(config))
	}
	if k.mechanism != "" || k.user != "" || k.passwordFile != "" {
		mechanism, err := k.saslMechanism()
		if err != nil {
			return nil, err
		}
		options = append(options, kgo.SASL(mechanism))
	}
	return options, nil
}

// readCredential drops the byte-order mark that some editors add.
func readCredential(path string) ([]byte, error) {
	content, err := os.ReadFile(path)
	return bytes.TrimPrefix(content, []byte("\ufeff")), err
}

func (k *kafkaFlags) tlsConfig() (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if k.caFile != "" {
		authorities, err := readCredential(k.caFile)
		if err != nil {
			return nil, fmt.Errorf("--tls-ca: %w", err)
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(authorities) {
			return nil, fmt.Errorf("--tls-ca: %s holds no PEM certificate", k.caFile)
		}
	}
	if (k.certFile == "") != (k.keyFile == "") {
		return nil, errors.New("mutual TLS needs both --tls-cert and --tls-key")
	}
	if k.certFile != "" {
		chain, chainErr := readCredential(k.certFile)
		key, keyErr := readCredential(k.keyFile)
		certificate, err := tls.X509KeyPair(chain, key)
		if err = cmp.Or(chainErr, keyErr, err); err != nil {
			return nil, fmt.Errorf("--tls-cert and --tls-key: %w", err)
		}
		config.Certificates = []tls.Certificate{certificate}
	}
	return config, nil
}

func (k *kafkaFlags) saslMechanism() (sasl.Mechanism, error) {
	password := os.Getenv(passwordVariable)
	if k.passwordFile != "" {
		content, err := readCredential(k.passwordFile)
		if err != nil {
			// The path is left out, in case it is the password, given by mistake.
			return nil, fmt.Errorf("--sasl-password-file: %w", errors.Unwrap(err))
		}
		password = strings.TrimRight(string(content), "\r\n")
	}
	if k.user == "" || password == "" {
		return nil, errors.New("SASL needs --sasl-user, and a password in --sasl-password-file or " + passwordVariable)
	}
	switch strings.ToLower(k.mechanism) {
	case "plain":
		return plain.Auth{User: k.user, Pass: password}.AsMechanism(), nil
	case "scram-sha-256":
		return scram.Auth{User: k.user, Pass: password}.AsSha256Mechanism(), nil
	case "scram-sha-512":
		return scram.Auth{User: k.user, Pass: password}.AsSha512Mechanism(), nil
	}
	return nil, errors.New("--sasl must be plain, scram-sha-256 or scram-sha-512")
}

// withDeployment connects, finds the deployment and calls use.
func (k *kafkaFlags) withDeployment(ctx context.Context, use func(*kgo.Client, *kafka.Deployment) error) error {
	client, err := k.connect(ctx)
	if err != nil {
		return err
	}
	defer client.Close()
	deployment, err := k.awaitDeployment(ctx, client)
	if err != nil {
		return err
	}
	if err := deployment.Verify(ctx, client); err != nil {
		return err
	}
	return use(client, deployment)
}

// awaitDeployment lets a command that is meant to wait start along with the first worker.
func (k *kafkaFlags) awaitDeployment(ctx context.Context, client *kgo.Client) (*kafka.Deployment, error) {
	const patience = 15 * time.Second
	for deadline, first := time.Now().Add(patience), true; ; first = false {
		deployment, err := kafka.ReadDeployment(ctx, client, k.name)
		if k.waiting == nil || !errors.Is(err, kafka.ErrNoDeployment) || time.Now().After(deadline) {
			return deployment, err
		}
		if first {
			fmt.Fprintf(k.waiting, "waiting up to %s for a worker to set up %q\n", patience, k.name)
		}
		if err := sleep(ctx, 250*time.Millisecond); err != nil {
			return nil, err
		}
	}
}

// sleep returns an error if ctx ends first.
func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(d):
		return nil
	}
}
