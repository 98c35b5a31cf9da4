package input

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/twmb/avro"
	"github.com/twmb/franz-go/pkg/sr"

	"shoal/internal/output"
	"shoal/internal/retry"
)

// The Confluent wire format is a zero byte, a big-endian schema ID, then the value.
const (
	wireMagic       = 0
	wireHeaderBytes = 5
)

const (
	firstRetry = 100 * time.Millisecond
	lastRetry  = 5 * time.Second
	// recheckAfter is how long "no such schema" is believed, so that a run of such records costs one request.
	recheckAfter = 5 * time.Second
	maxSchemas   = 10_000
)

// registry turns values in the Confluent wire format into JSON.
type registry struct {
	client  *sr.Client
	waiting func(error)
	schemas map[uint32]schema
}

// schema is what the registry said about an ID.
type schema struct {
	avro      *avro.Schema // nil for JSON Schema
	rejection error        // why its values cannot be read
	expires   time.Time    // of the rejection
}

func newRegistry(r Registry) (*registry, error) {
	address, err := url.Parse(r.URL)
	if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		return nil, errors.New("--schema-registry: want a URL such as http://localhost:8081")
	}
	if address.User != nil {
		return nil, errors.New("--schema-registry: put USER:PASSWORD in a file and name it with --schema-registry-auth-file")
	}
	options := []sr.ClientOpt{sr.URLs(strings.TrimSuffix(r.URL, "/")), sr.UserAgent("shoal")}
	if r.AuthFile != "" {
		secret, err := os.ReadFile(r.AuthFile)
		if err != nil {
			return nil, fmt.Errorf("--schema-registry-auth-file: %w", err)
		}
		if user, password, basic := strings.Cut(strings.TrimSpace(string(secret)), ":"); basic {
			options = append(options, sr.BasicAuth(user, password))
		} else {
			options = append(options, sr.BearerToken(user))
		}
	}
	if r.CAFile != "" {
		pem, err := os.ReadFile(r.CAFile)
		if err != nil {
			return nil, fmt.Errorf("--schema-registry-ca: %w", err)
		}
		roots := x509.NewCertPool()
		if !roots.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("--schema-registry-ca: %s holds no PEM certificate", r.CAFile)
		}
		options = append(options, sr.DialTLSConfig(&tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}))
	}
	client, err := sr.NewClient(options...)
	return &registry{client: client, waiting: r.Waiting, schemas: map[uint32]schema{}}, err
}

func (r *registry) toJSON(ctx context.Context, frame []byte) ([]byte, error) {
	if len(frame) < wireHeaderBytes {
		return nil, Reject(ReasonMalformed, "the Confluent wire format's header is cut short: %d of %d bytes", len(frame), wireHeaderBytes)
	}
	id := binary.BigEndian.Uint32(frame[1:])
	// IDs are signed. A registry may take a larger number for a wrong URL, which is waited for without end.
	if id > math.MaxInt32 {
		return nil, Reject(ReasonMalformed, "begins with a zero byte, but %d cannot be a schema's ID", id)
	}
	s, err := r.schema(ctx, id)
	switch {
	case err != nil:
		return nil, err
	case s.rejection != nil:
		return nil, s.rejection
	case s.avro == nil:
		return frame[wireHeaderBytes:], nil
	}
	return avroToJSON(s.avro, frame[wireHeaderBytes:])
}

// schema waits until the registry gives an answer about the ID, or ctx ends.
func (r *registry) schema(ctx context.Context, id uint32) (schema, error) {
	if s, ok := r.schemas[id]; ok && (s.rejection == nil || time.Now().Before(s.expires)) {
		return s, nil
	}
	var s schema
	policy := retry.Policy{Pause: firstRetry, MaxPause: lastRetry}
	if r.waiting != nil {
		policy.OnRetry = func(_ int, err error) { r.waiting(err) }
	}
	err := policy.Do(ctx, func() error {
		parsed, err := r.fetch(ctx, id)
		if _, rejected := errors.AsType[*Rejection](err); err != nil && !rejected {
			return fmt.Errorf("schema %d: %w", id, err)
		}
		s = schema{avro: parsed, rejection: err, expires: time.Now().Add(recheckAfter)}
		return nil
	})
	if err != nil {
		return s, fmt.Errorf("waiting for the schema registry: %w", cmp.Or(ctx.Err(), err))
	}
	if len(r.schemas) == maxSchemas {
		clear(r.schemas)
	}
	r.schemas[id] = s
	return s, nil
}

// fetch returns a *Rejection only for the registry's own verdict. A wrong URL
// or password is the operator's to mend, and must not cost any record.
func (r *registry) fetch(ctx context.Context, id uint32) (*avro.Schema, error) {
	s, err := r.client.SchemaByID(ctx, int(id))
	if response, ok := errors.AsType[*sr.ResponseError](err); ok {
		if response.ErrorCode == sr.ErrSchemaNotFound.Code {
			return nil, Reject(ReasonSchema, "the schema registry has no schema %d", id)
		}
		return nil, fmt.Errorf("%s answered with status %d: %s", response.URL, response.StatusCode, output.Excerpt(response.Error()))
	}
	switch {
	case err != nil:
		return nil, err
	case s.Schema == "":
		return nil, errors.New("the answer holds no schema; is this a schema registry?")
	case s.Type == sr.TypeProtobuf:
		return nil, Reject(ReasonUnsupported, "schema %d is Protobuf, which is not supported: use Avro or JSON", id)
	case s.Type == sr.TypeJSON:
		return nil, nil
	}
	return r.parseAvro(ctx, s, new(avro.SchemaCache), map[sr.SchemaReference]bool{})
}

// parseAvro parses a schema after the ones that it refers to.
func (r *registry) parseAvro(ctx context.Context, s sr.Schema, types *avro.SchemaCache, seen map[sr.SchemaReference]bool) (*avro.Schema, error) {
	for _, reference := range s.References {
		if seen[reference] {
			continue
		}
		seen[reference] = true
		referred, err := r.client.SchemaByVersion(sr.WithParams(ctx, sr.ShowDeleted), reference.Subject, reference.Version)
		if err != nil {
			return nil, err
		}
		if _, err := r.parseAvro(ctx, referred.Schema, types, seen); err != nil {
			return nil, err
		}
	}
	parsed, err := types.Parse(s.Schema)
	if err != nil {
		return nil, Reject(ReasonSchema, "the Avro schema cannot be read: %s", output.Terminal(fmt.Sprintf("%.200s", err)))
	}
	return parsed, nil
}
