import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;

/** Sends Maxwell's lines to a new topic, stamped with their commit times: BROKER TOPIC FILE... Each file of a day is a partition. */
public class Produce {
  private static final int PARTITIONS = 4;

  public static void main(String[] args) throws Exception {
    try (Admin admin = Admin.create(Map.of("bootstrap.servers", args[0]))) {
      admin.createTopics(List.of(new NewTopic(args[1], PARTITIONS, (short) 1))).all().get();
    }
    Map<String, Object> settings = Map.of(
        "bootstrap.servers", args[0], "compression.type", "snappy", "max.in.flight.requests.per.connection", 1);
    try (var producer = new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer())) {
      for (int i = 2; i < args.length; i++) {
        try (var lines = Files.newBufferedReader(Path.of(args[i]))) {
          for (String line; (line = lines.readLine()) != null; ) {
            int at = line.indexOf("\"ts\":") + 5;
            long committed = 1000 * Long.parseLong(line.substring(at, line.indexOf(',', at)));
            producer.send(new ProducerRecord<>(args[1], (i - 2) % PARTITIONS, committed, null, line));
          }
        }
      }
    }
  }
}
