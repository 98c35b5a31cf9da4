package kafka

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"
)

// TLS is used if any of its fields is set. The files hold PEM.
type TLS struct {
	Enabled                   bool
	CAFile, CertFile, KeyFile string
}

func (t TLS) config() (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if t.CAFile != "" {
		authorities, err := readCredential(t.CAFile)
		if err != nil {
			return nil, fmt.Errorf("--tls-ca: %w", err)
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(authorities) {
			return nil, fmt.Errorf("--tls-ca: %s holds no PEM certificate", t.CAFile)
		}
	}
	if (t.CertFile == "") != (t.KeyFile == "") {
		return nil, errors.New("mutual TLS needs both --tls-cert and --tls-key")
	}
	if t.CertFile != "" {
		chain, chainErr := readCredential(t.CertFile)
		key, keyErr := readCredential(t.KeyFile)
		certificate, err := tls.X509KeyPair(chain, key)
		if err := cmp.Or(chainErr, keyErr, err); err != nil {
			return nil, fmt.Errorf("--tls-cert and --tls-key: %w", err)
		}
		config.Certificates = []tls.Certificate{certificate}
	}
	return config, nil
}

// PasswordVariable holds the SASL password. A flag would show it in the process list.
const PasswordVariable = "SHOAL_SASL_PASSWORD"

// SASL is used if any of its fields is set.
type SASL struct{ Mechanism, User, PasswordFile string }

func (s SASL) mechanism() (sasl.Mechanism, error) {
	password := os.Getenv(PasswordVariable)
	if s.PasswordFile != "" {
		content, err := readCredential(s.PasswordFile)
		if err != nil {
			// The path is left out, in case it is the password, given by mistake.
			return nil, fmt.Errorf("--sasl-password-file: %w", errors.Unwrap(err))
		}
		password = strings.TrimRight(string(content), "\r\n")
	}
	if s.User == "" || password == "" {
		return nil, errors.New("SASL needs --sasl-user, and a password in --sasl-password-file or " + PasswordVariable)
	}
	switch strings.ToLower(s.Mechanism) {
	case "plain":
		return plain.Auth{User: s.User, Pass: password}.AsMechanism(), nil
	case "scram-sha-256":
		return scram.Auth{User: s.User, Pass: password}.AsSha256Mechanism(), nil
	case "scram-sha-512":
		return scram.Auth{User: s.User, Pass: password}.AsSha512Mechanism(), nil
	}
	return nil, errors.New("--sasl must be plain, scram-sha-256 or scram-sha-512")
}

// readCredential drops the byte-order mark that some editors add.
func readCredential(path string) ([]byte, error) {
	content, err := os.ReadFile(path)
	return bytes.TrimPrefix(content, []byte("\ufeff")), err
}
