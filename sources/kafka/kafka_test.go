package kafka

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"dayclose/internal/usage"
)

type broker struct {
	*kfake.Cluster
	t     *testing.T
	url   string
	start time.Time
}

func startBroker(t *testing.T, options ...kfake.Opt) *broker {
	cluster, err := kfake.NewCluster(append(options, kfake.NumBrokers(2), kfake.SeedTopics(2, "log"))...)
	check(t, err)
	t.Cleanup(cluster.Close)
	return &broker{cluster, t, Prefix + strings.Join(cluster.ListenAddrs(), ",") + "/log", time.Date(2019, 7, 31, 0, 0, 0, 0, time.UTC)}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (b *broker) client(options ...kgo.Opt) *kgo.Client {
	client, err := kgo.NewClient(append(options, kgo.SeedBrokers(b.ListenAddrs()...), kgo.RecordPartitioner(kgo.ManualPartitioner()))...)
	check(b.t, err)
	b.t.Cleanup(client.Close)
	return client
}

// send writes a record at each hour since the start of the day. Its value is that hour.
func (b *broker) send(client *kgo.Client, partition int32, hours ...int) {
	for _, hour := range hours {
		check(b.t, client.ProduceSync(b.t.Context(), &kgo.Record{
			Topic: "log", Partition: partition, Timestamp: b.start.Add(time.Duration(hour) * time.Hour), Value: fmt.Append(nil, hour),
		}).FirstErr())
	}
}

func (b *broker) trim(partition int32, offset int64) {
	var offsets kadm.Offsets
	offsets.AddOffset("log", partition, offset, -1)
	_, err := kadm.NewClient(b.client()).DeleteRecords(b.t.Context(), offsets)
	check(b.t, err)
}

// read returns the values in the planned ranges and the notes, as one line.
func (b *broker) read(query string) (string, error) {
	topic, err := Open(b.url + query)
	if err != nil {
		return "", err
	}
	defer topic.Close()
	plan, err := topic.Plan(b.t.Context(), Window{b.start, b.start.Add(24 * time.Hour), b.start, b.start.Add(27 * time.Hour)}, func(Record) bool { return false })
	if err != nil {
		return "", err
	}
	var values []string
	for _, r := range plan.Ranges {
		if err := topic.Read(b.t.Context(), r, func(r Record) error {
			values = append(values, string(r.Value))
			return nil
		}); err != nil {
			return "", err
		}
	}
	return strings.ReplaceAll(strings.Join(slices.Concat(values, plan.Notes), " "), b.url+": ", ""), nil
}

func (b *broker) want(query, want string) {
	b.t.Helper()
	if got, err := b.read(query); err != nil || got != want {
		b.t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func (b *broker) wantError(query, want string) {
	b.t.Helper()
	got, err := b.read(query)
	if err == nil || !strings.Contains(err.Error(), want) {
		b.t.Fatalf("got %q, %v; want an error with %q", got, err, want)
	}
}

func TestReadsTheWindowOfEveryPartition(t *testing.T) {
	b := startBroker(t)
	client := b.client()
	b.send(client, 0, -1, 0, 23, 26, 27, 30)
	b.send(client, 1, 5, 99, 6) // A stray timestamp does not end the day.
	b.want("", "0 23 26 5 99 6")
	groups, err := kadm.NewClient(client).ListGroups(t.Context())
	if err != nil || len(groups) > 0 {
		t.Errorf("groups: %v, %v", groups, err)
	}
}

func TestSaysWhenMidnightHasNotCome(t *testing.T) {
	b := startBroker(t)
	b.send(b.client(), 0, 1, 2)
	b.want("", "1 2 the topic has not yet passed midnight, so changes of the day may still arrive")
}

func TestReadsOnlyCommittedRecords(t *testing.T) {
	b := startBroker(t)
	writer := b.client(kgo.TransactionalID("writer"))
	for hour, outcome := range []kgo.TransactionEndTry{kgo.TryCommit, kgo.TryAbort, kgo.TryCommit, kgo.TryAbort} {
		check(t, writer.BeginTransaction())
		b.send(writer, 0, hour)
		check(t, writer.EndTransaction(t.Context(), outcome))
	}
	b.send(b.client(), 1, 25)
	b.want("", "0 2 25")

	check(t, writer.BeginTransaction())
	b.send(writer, 1, 26)
	b.want("", "0 2 25")
}

func TestRefusesADayBehindAnOpenTransaction(t *testing.T) {
	b := startBroker(t)
	writer := b.client(kgo.TransactionalID("writer"))
	check(t, writer.BeginTransaction())
	b.send(writer, 0, 1)
	b.send(b.client(), 0, 2, 25)
	b.wantError("", "open transaction")
}

func TestRetention(t *testing.T) {
	b := startBroker(t)
	b.send(b.client(), 1, -2, -1, 1, 2, 25)
	b.trim(1, 1)
	b.want("", "1 2 25")
	b.trim(1, 3)
	b.wantError("", "start of the day in partitions [1]")
	b.want("?retention=ignore", "2 25 the start of the day may have been deleted from partitions [1]")
}

func TestAnIdlePartitionWithinRetentionIsNoLoss(t *testing.T) {
	b := startBroker(t)
	b.start = time.Now().Add(-30 * time.Hour)
	b.send(b.client(), 0, -100, 1, 25)
	b.trim(0, 1)
	b.want("", "1 25 partitions [0] hold nothing older than the day; since the topic's retention covers the day, they are taken to have been idle")
}

func TestDroppedConnections(t *testing.T) {
	b := startBroker(t)
	b.send(b.client(), 0, 1, 2, 25)
	drops := 2
	b.ControlKey(int16(kmsg.Fetch), func(kmsg.Request) (kmsg.Response, error, bool) {
		b.KeepControl()
		if drops--; drops == -1 {
			return nil, nil, false
		}
		return nil, errors.New("dropped"), true
	})
	b.want("", "1 2 25")
	b.wantError("?timeout=300ms", "partition 0, offset 0: gave up after 300ms")
	b.Close()
	b.wantError("?timeout=300ms", "gave up after 300ms")
}

func TestNoSuchTopic(t *testing.T) {
	startBroker(t).wantError("s", "no such topic")
}

func TestLogin(t *testing.T) {
	const secret = "open-sesame"
	b := startBroker(t, kfake.EnableSASL(), kfake.Superuser("PLAIN", "ann", secret), kfake.Superuser("SCRAM-SHA-512", "ann", secret))
	const empty = "the topic has not yet passed midnight, so changes of the day may still arrive"
	t.Setenv(PasswordVariable, "")
	b.wantError("?sasl=plain&user=ann", PasswordVariable)

	file := filepath.Join(t.TempDir(), "password")
	check(t, os.WriteFile(file, []byte(secret+"\r\n"), 0o600))
	b.want("?sasl=scram-sha-512&user=ann&password-file="+file, empty)

	t.Setenv(PasswordVariable, secret)
	b.want("?sasl=plain&user=ann&tls=false", empty)
	// This broker has no TLS, and the password must not go out without it.
	b.wantError("?sasl=plain&user=ann&timeout=300ms", "gave up")
}

func TestErrorsHoldNoPassword(t *testing.T) {
	for _, url := range []string{
		"kafka://ann:sesame@127.0.0.1/log", "kafka://ann:sesame/@127.0.0.1/log", "kafka://ann:sesame/a?b@127.0.0.1/log",
		"kafka://127.0.0.1/log?password=sesame", "kafka://127.0.0.1/log?sesame", "kafka://127.0.0.1/log?sasl=sesame",
		"kafka://127.0.0.1/log?sasl=plain&user=ann&password-file=sesame", "kafka://127.0.0.1/log?user=%sesame", "kafka://ann:sesame",
	} {
		if _, err := Open(url); !usage.Is(err) || strings.Contains(err.Error(), "sesame") {
			t.Errorf("%s: %v", url, err)
		}
	}
}

func TestClientCertificate(t *testing.T) {
	web := httptest.NewTLSServer(nil) // only for its certificate
	web.Close()
	pair, dir := web.TLS.Certificates[0], t.TempDir()
	key, err := x509.MarshalPKCS8PrivateKey(pair.PrivateKey)
	check(t, err)
	check(t, os.WriteFile(dir+"/cert", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: pair.Certificate[0]}), 0o600))
	check(t, os.WriteFile(dir+"/key", pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600))

	b := startBroker(t, kfake.TLS(&tls.Config{Certificates: []tls.Certificate{pair}, ClientAuth: tls.RequireAnyClientCert}))
	b.want(fmt.Sprintf("?ca=%s/cert&cert=%[1]s/cert&key=%[1]s/key", dir), "the topic has not yet passed midnight, so changes of the day may still arrive")
	b.wantError("?timeout=300ms&ca="+dir+"/cert", "gave up")
	b.wantError("?tls=true", "with the option ca")
	b.wantError("?ca="+dir+"/key", "no PEM certificate")
}
