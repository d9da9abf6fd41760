// Package kafka reads the committed records of a topic between two times.
//
// It fetches by offset and joins no consumer group, so it moves nobody's offsets.
package kafka

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"dayclose/internal/usage"
	"dayclose/sources/service"
)

// Prefix starts the URL of a topic.
const Prefix = "kafka://"

// PasswordVariable is the environment variable that holds the SASL password.
const PasswordVariable = "DAYCLOSE_KAFKA_PASSWORD"

var syntax = service.Syntax{
	Scheme: "kafka", Port: "9092", Example: "kafka://broker1:9092,broker2:9092/maxwell",
	Options: map[string][]string{
		"tls": {"true", "false"}, "ca": nil, "cert": nil, "key": nil,
		"sasl": {"plain", "scram-sha-256", "scram-sha-512"}, "user": nil, "password-file": nil,
		"retention": {"check", "ignore"},
	},
}

// A Topic is safe for use by several goroutines.
type Topic struct {
	url    *service.URL
	client *kgo.Client
	admin  *kadm.Client
}

// Open reads a topic's URL. It does not connect yet.
func Open(text string) (*Topic, error) {
	url, err := syntax.Parse(text)
	if err != nil {
		return nil, err
	}
	// Retrying is left to service.URL.Retry, which knows the user's patience.
	options := []kgo.Opt{kgo.SeedBrokers(url.Hosts...), kgo.ClientID("dayclose"), kgo.RequestRetries(0), kgo.DisableClientMetrics()}
	config, err := tlsConfig(url.Options)
	if err != nil {
		return nil, usage.Errorf("%s: %w", url, err)
	}
	if config != nil {
		options = append(options, kgo.DialTLSConfig(config))
	}
	login, err := mechanism(url.Options)
	if err != nil {
		return nil, usage.Errorf("%s: %w", url, err)
	}
	if login != nil {
		options = append(options, kgo.SASL(login))
	}
	client, err := kgo.NewClient(options...)
	if err != nil {
		return nil, usage.Errorf("%s: %w", url, err)
	}
	return &Topic{url: url, client: client, admin: kadm.NewClient(client)}, nil
}

// Close drops the connections.
func (t *Topic) Close() { t.client.Close() }

func (t *Topic) String() string { return t.url.String() }

func tlsConfig(options map[string]string) (*tls.Config, error) {
	// PLAIN sends the password as it is, so it gets TLS unless the user declines.
	implied := options["ca"] != "" || options["cert"] != "" || options["sasl"] == "plain"
	if options["tls"] == "false" || options["tls"] == "" && !implied {
		return nil, nil
	}
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if path := options["ca"]; path != "" {
		pem, err := os.ReadFile(path)
		if err != nil {
			return nil, fmt.Errorf("ca: %w", err)
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("ca: %s holds no PEM certificate; keytool -exportcert -rfc makes one from a Java trust store", path)
		}
	}
	if options["cert"] != "" || options["key"] != "" {
		pair, err := tls.LoadX509KeyPair(options["cert"], options["key"])
		if err != nil {
			return nil, fmt.Errorf("cert and key must each name a PEM file: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

func mechanism(options map[string]string) (sasl.Mechanism, error) {
	user, password := options["user"], os.Getenv(PasswordVariable)
	if options["sasl"] == "" && user == "" {
		return nil, nil
	}
	if path := options["password-file"]; path != "" {
		content, err := os.ReadFile(path)
		if err != nil {
			// Without the path, in case the password itself was put there.
			return nil, fmt.Errorf("password-file cannot be read: %w", errors.Unwrap(err))
		}
		password = strings.TrimRight(string(content), "\r\n")
	}
	if options["sasl"] == "" || user == "" || password == "" {
		return nil, fmt.Errorf("a login needs the options sasl and user, and a password in $%s or in the option password-file", PasswordVariable)
	}
	switch options["sasl"] {
	case "plain":
		return plain.Auth{User: user, Pass: password}.AsMechanism(), nil
	case "scram-sha-256":
		return scram.Auth{User: user, Pass: password}.AsSha256Mechanism(), nil
	default:
		return scram.Auth{User: user, Pass: password}.AsSha512Mechanism(), nil
	}
}

// retry repeats a request for as long as its failures may pass.
func (t *Topic) retry(ctx context.Context, try func(context.Context) error) error {
	return t.url.Retry(ctx, func(ctx context.Context) error {
		err := try(ctx)
		var refusal *kerr.Error
		switch {
		case errors.Is(err, kerr.SaslAuthenticationFailed):
			// The broker's own words could repeat what it was sent.
			return service.Final(errors.New("the broker refused the login: check the user, the password and the option sasl"))
		case errors.As(err, new(*tls.CertificateVerificationError)):
			return service.Final(fmt.Errorf("%w; name the authority's certificate with the option ca", err))
		case errors.As(err, &refusal) && !refusal.Retriable, errors.As(err, new(*kadm.AuthError)):
			return service.Final(err)
		}
		return err
	})
}
