package integration

import (
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl/plain"

	"shoal/integration/internal/harness"
)

// tokenServer issues short-lived signed tokens at /token, and publishes its key at /keys.
type tokenServer struct {
	*httptest.Server
	issued atomic.Int32
	// status, if set, is what /token answers instead.
	status atomic.Int32
}

func startTokenServer(t *testing.T) *tokenServer {
	const life = 4 // seconds
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(t, err)
	s, mux, encode := &tokenServer{}, http.NewServeMux(), base64.RawURLEncoding.EncodeToString
	mux.HandleFunc("GET /keys", func(out http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(out, `{"keys":[{"kty":"RSA","kid":"k","alg":"RS256","e":"AQAB","n":%q}]}`, encode(key.N.Bytes()))
	})
	mux.HandleFunc("POST /token", func(out http.ResponseWriter, request *http.Request) {
		user, secret, _ := request.BasicAuth()
		if secret != password {
			out.WriteHeader(http.StatusUnauthorized)
			return
		} else if status := s.status.Load(); status != 0 {
			out.WriteHeader(int(status))
			return
		}
		now := time.Now().Unix()
		claims := fmt.Appendf(nil, `{"sub":%q,"iss":"test","aud":%q,"iat":%d,"exp":%d}`, user, request.FormValue("audience"), now, now+life+1)
		signed := encode([]byte(`{"alg":"RS256","kid":"k"}`)) + "." + encode(claims)
		digest := sha256.Sum256([]byte(signed))
		signature, err := rsa.SignPKCS1v15(nil, key, crypto.SHA256, digest[:])
		assert.NoError(t, err)
		s.issued.Add(1)
		out.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(out, `{"access_token":"%s.%s","token_type":"Bearer","expires_in":%d}`, signed, encode(signature), life)
	})
	s.Server = httptest.NewServer(mux)
	t.Cleanup(s.Close)
	return s
}

// managedBroker has a managed service's topic policy and limits. It takes the
// server's tokens, and ends a session when its token expires.
func managedBroker(t *testing.T, tokens *tokenServer) *harness.Broker {
	libs := strings.TrimSpace(harness.Output(t, exec.Command(filepath.Join(harness.Root(), "scripts", "kafka.sh"), "fetch")))
	classes, keys := t.TempDir(), tokens.URL+"/keys"
	harness.Output(t, exec.Command(harness.NeedTool(t, "javac"), "-proc:none", "-cp", libs+"/*", "-d", classes, "testdata/ManagedPolicy.java"))

	const listener, module = "listener.name.sasl_plaintext.", "org.apache.kafka.common.security."
	env := []string{"CLASSPATH=" + classes, "JAVA_TOOL_OPTIONS=-Dorg.apache.kafka.sasl.oauthbearer.allowed.urls=" + keys}
	broker := harness.KafkaWith(t, env, "SASL_PLAINTEXT",
		"create.topic.policy.class.name=ManagedPolicy", "message.max.bytes=1000000", "transaction.max.timeout.ms=30000",
		"sasl.enabled.mechanisms=PLAIN,OAUTHBEARER", "sasl.mechanism.inter.broker.protocol=PLAIN",
		fmt.Sprintf(listener+"plain.sasl.jaas.config="+module+`plain.PlainLoginModule required username="admin" password=%[1]q user_admin=%[1]q;`, password),
		listener+"oauthbearer.sasl.jaas.config="+module+"oauthbearer.OAuthBearerLoginModule required;",
		listener+"oauthbearer.sasl.server.callback.handler.class="+module+"oauthbearer.OAuthBearerValidatorCallbackHandler",
		listener+"oauthbearer.connections.max.reauth.ms=3600000",
		"sasl.oauthbearer.jwks.endpoint.url="+keys, "sasl.oauthbearer.expected.issuer=test", "sasl.oauthbearer.expected.audience=kafka",
		"sasl.oauthbearer.clock.skew.seconds=0")
	broker.Options = []kgo.Opt{kgo.SASL(plain.Auth{User: "admin", Pass: password}.AsMechanism()), kgo.ProducerBatchMaxBytes(1_000_000)}
	return broker
}

func TestManagedServiceWithOAuth(t *testing.T) {
	if !harness.OnKafka() {
		t.Skip("needs Apache Kafka: see make test-kafka")
	}
	t.Parallel()
	tokens := startTokenServer(t)
	d, stream := managedBroker(t, tokens).Deploy(), harness.NewStream(1)
	d.Env = append(d.Env, "SHOAL_SASL=oauthbearer", "SHOAL_SASL_USER=shoal", "SHOAL_SASL_PASSWORD="+password,
		"SHOAL_OAUTH_TOKEN_URL="+tokens.URL+"/token", "SHOAL_OAUTH_PARAM=audience=kafka")

	worker := d.NewWorker()
	for hint, flags := range map[string][]string{
		"refused by the token server (401": {"--sasl-password-file", tempFile(t, []byte("not-"+password))},
		"SASL_AUTHENTICATION_FAILED":       {"--oauth-param", "audience=another"},
		"lower --transaction-timeout":      {"--transaction-timeout", "31s"},
	} {
		worker.Flags = flags
		requireRefusal(t, worker.Start(), "", hint)
		require.NotContains(t, worker.Log(), password)
	}

	worker.Flags = nil
	worker.Start().AwaitReady()
	// One record is too large to be rejected whole, and one gives as many bytes of events as any may.
	ends := make([]string, 10_000)
	for i := range ends {
		ends[i] = fmt.Sprintf("%052d", i)
	}
	d.Send(strings.Repeat("x", 999_000), `{"src":"hub","weight":2,"dst":["`+strings.Join(ends, `","`)+`"]}`)
	outlast := func(renewals int32) {
		for last := tokens.issued.Load() + renewals; tokens.issued.Load() < last; {
			d.Send(stream.Next(50)...)
			worker.AwaitReady()
			time.Sleep(100 * time.Millisecond) // paces the load
		}
	}
	outlast(2)

	tokens.status.Store(http.StatusServiceUnavailable)
	worker.AwaitLog("503 Service Unavailable")
	tokens.status.Store(0)
	outlast(1)
	d.Check()
	require.Len(t, d.Broker.Read(d.Topic("rejected"))[0].Value, 64<<10)

	worker.Start().AwaitReady()
	tokens.status.Store(http.StatusUnauthorized)
	requireRefusal(t, worker, "refused by the token server", "--sasl-user")
}
