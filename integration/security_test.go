package integration

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl/plain"

	"shoal/integration/internal/harness"
)

const password = "correct-horse-battery"

// identity is a self-signed certificate for 127.0.0.1, which both sides present and trust.
type identity struct {
	config            *tls.Config
	certFile, keyFile string
	bothFile          string
}

func newIdentity(t *testing.T) identity {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	template := &x509.Certificate{IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, NotAfter: time.Now().Add(time.Hour)}
	template.Subject.CommonName = "shoal test"
	certDER, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	require.NoError(t, err)
	keyDER, err := x509.MarshalPKCS8PrivateKey(key)
	require.NoError(t, err)
	certPEM := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certDER})
	keyPEM := pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER})

	pool := x509.NewCertPool()
	pool.AppendCertsFromPEM(certPEM)
	return identity{
		config: &tls.Config{
			Certificates: []tls.Certificate{{Certificate: [][]byte{certDER}, PrivateKey: key}},
			RootCAs:      pool, ClientCAs: pool, ClientAuth: tls.RequireAndVerifyClientCert,
		},
		certFile: tempFile(t, certPEM), keyFile: tempFile(t, keyPEM), bothFile: tempFile(t, slices.Concat(keyPEM, certPEM)),
	}
}

func tempFile(t *testing.T, content []byte) string {
	path := filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(path, content, 0o600))
	return path
}

// securedBroker demands a client certificate, a password and ACLs. It knows
// the users admin, who may do anything, and shoal, by all three mechanisms.
func securedBroker(t *testing.T, id identity) *harness.Broker {
	const login = "listener.name.sasl_ssl.%s.sasl.jaas.config=org.apache.kafka.common.security.%s required %s;"
	users := fmt.Sprintf(`username="admin" password=%[1]q user_admin=%[1]q user_shoal=%[1]q`, password)
	broker := harness.Kafka(t, "SASL_SSL", "sasl.mechanism.inter.broker.protocol=PLAIN",
		"sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-256,SCRAM-SHA-512",
		fmt.Sprintf(login, "plain", "plain.PlainLoginModule", users),
		fmt.Sprintf(login, "scram-sha-256", "scram.ScramLoginModule", ""),
		fmt.Sprintf(login, "scram-sha-512", "scram.ScramLoginModule", ""),
		"ssl.keystore.type=PEM", "ssl.keystore.location="+id.bothFile,
		"ssl.truststore.type=PEM", "ssl.truststore.location="+id.certFile, "listener.name.sasl_ssl.ssl.client.auth=required",
		"authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer", "super.users=User:admin;User:ANONYMOUS")
	if broker == nil {
		broker = harness.Embedded(t, kfake.TLS(id.config), kfake.EnableSASL(), kfake.EnableACLs(),
			kfake.Superuser("PLAIN", "admin", password), kfake.User("PLAIN", "shoal", password))
	}
	broker.Options = []kgo.Opt{kgo.DialTLSConfig(id.config), kgo.SASL(plain.Auth{User: "admin", Pass: password}.AsMechanism())}
	for _, mechanism := range []kadm.ScramMechanism{kadm.ScramSha256, kadm.ScramSha512} {
		altered, err := kadm.NewClient(broker.Client()).AlterUserSCRAMs(t.Context(), nil,
			[]kadm.UpsertSCRAM{{User: "shoal", Mechanism: mechanism, Iterations: 4096, Password: password}})
		require.NoError(t, errors.Join(err, altered.Error()))
	}
	return broker
}

// grantDocumentedACLs gives the user shoal what docs/brokers.md lists, and no more.
func grantDocumentedACLs(t *testing.T, d *harness.Deployment) {
	prefix := d.Topic("")
	for _, acls := range []*kadm.ACLBuilder{
		kadm.NewACLs().Topics(prefix).Operations(kadm.OpCreate, kadm.OpRead, kadm.OpWrite, kadm.OpDescribeConfigs),
		kadm.NewACLs().Groups(prefix).Operations(kadm.OpRead),
		kadm.NewACLs().TransactionalIDs(prefix).Operations(kadm.OpWrite),
	} {
		created, err := d.Admin.CreateACLs(t.Context(), acls.ResourcePatternType(kadm.ACLPatternPrefixed).Allow("User:shoal"))
		require.NoError(t, err)
		for _, acl := range created {
			require.NoError(t, acl.Err)
		}
	}
}

func TestMutualTLSWithSASLAndACLs(t *testing.T) {
	t.Parallel()
	id := newIdentity(t)
	d, stream := securedBroker(t, id).Deploy(), harness.NewStream(1)
	d.Env = append(d.Env, "SHOAL_TLS_CA="+id.certFile, "SHOAL_TLS_CERT="+id.certFile, "SHOAL_TLS_KEY="+id.keyFile,
		"SHOAL_SASL=plain", "SHOAL_SASL_USER=shoal", "SHOAL_SASL_PASSWORD="+password)
	worker := d.NewWorker()
	requireRefusal(t, worker.Start(), "AUTHORIZATION_FAILED", "")
	grantDocumentedACLs(t, d)

	var shown strings.Builder
	stranger := newIdentity(t)
	for hint, flags := range map[string][]string{
		"--tls-ca":     {"--tls-ca", stranger.certFile},
		"--tls":        {"--tls-cert", stranger.certFile, "--tls-key", stranger.keyFile},
		"--sasl":       {"--sasl-password-file", tempFile(t, []byte("not-"+password))},
		"no such file": {"--sasl-password-file", password},
	} {
		worker.Flags = flags
		requireRefusal(t, worker.Start(), "", hint)
		shown.WriteString(worker.Log())
	}

	for _, mechanism := range []string{"plain", "scram-sha-256", "scram-sha-512"} {
		worker.Flags = []string{"--sasl", mechanism, "--sasl-password-file", tempFile(t, []byte(password+"\n"))}
		worker.Start().AwaitReady()
		d.Send(stream.Next(500)...)
		d.Drain()
		shown.WriteString(worker.Get("/metrics"))
		d.Check()
		shown.WriteString(worker.Log())
	}
	shown.WriteString(d.Shoal("run", "--help"))
	require.NotContains(t, shown.String(), password)
}
