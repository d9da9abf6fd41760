//go:build real

package servers

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

// The account that the broker's secure listener accepts, with SASL PLAIN.
const (
	KafkaUser     = "auditor"
	KafkaPassword = "open-sesame"
)

// Kafka is one broker that is its own controller. It keeps records for ever.
type Kafka struct {
	*Process
	// Addr takes plain connections.
	Addr string
	// SecureAddr takes TLS and SASL, with the certificate in the file CA.
	SecureAddr, CA string
}

const kafkaConfig = `process.roles=broker,controller
node.id=1
controller.quorum.voters=1@%[3]s
controller.listener.names=CONTROLLER
listener.security.protocol.map=PLAINTEXT:PLAINTEXT,SASL_SSL:SASL_SSL,CONTROLLER:PLAINTEXT
listeners=PLAINTEXT://%[1]s,SASL_SSL://%[2]s,CONTROLLER://%[3]s
log.dirs=%[4]s
log.retention.ms=-1
log.cleaner.dedupe.buffer.size=2097152
auto.create.topics.enable=false
offsets.topic.replication.factor=1
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
transaction.state.log.num.partitions=1
ssl.keystore.location=%[5]s
ssl.keystore.type=PKCS12
ssl.keystore.password=changeit
sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-256,SCRAM-SHA-512
listener.name.sasl_ssl.plain.sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required user_%[6]s="%[7]s";
listener.name.sasl_ssl.scram-sha-256.sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required;
listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required;
`

// StartKafka starts a broker without topics.
func StartKafka(t testing.TB) *Kafka {
	t.Helper()
	dir := t.TempDir()
	k := &Kafka{Addr: "127.0.0.1:" + FreePort(t), SecureAddr: "127.0.0.1:" + FreePort(t), CA: filepath.Join(dir, "ca.pem")}
	keys, config := filepath.Join(dir, "keys.p12"), filepath.Join(dir, "server.properties")
	keytool := func(args ...string) {
		Run(t, Java(t, "kafka", append([]string{"sun.security.tools.keytool.Main", "-keystore", keys, "-storepass", "changeit"}, args...)...))
	}
	keytool("-genkeypair", "-keyalg", "EC", "-dname", "CN=broker", "-ext", "san=ip:127.0.0.1")
	keytool("-exportcert", "-rfc", "-file", k.CA)
	check(t, os.WriteFile(config, fmt.Appendf(nil, kafkaConfig,
		k.Addr, k.SecureAddr, "127.0.0.1:"+FreePort(t), filepath.Join(dir, "logs"), keys, KafkaUser, KafkaPassword), 0o600))
	account := fmt.Sprintf("=[name=%s,password=%s]", KafkaUser, KafkaPassword)
	Run(t, Java(t, "kafka", "kafka.tools.StorageTool", "format", "--config", config, "--cluster-id", "ZGF5Y2xvc2UtY2x1c3Rlcg",
		"--add-scram", "SCRAM-SHA-256"+account, "--add-scram", "SCRAM-SHA-512"+account))
	k.Process = Start(t, Java(t, "kafka", "kafka.Kafka", config))
	k.AwaitOutput("Kafka Server started")
	return k
}
