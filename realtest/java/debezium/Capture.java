import io.debezium.embedded.Connect;
import io.debezium.engine.DebeziumEngine;
import java.io.PrintStream;
import java.util.Map;
import java.util.Properties;
import org.apache.kafka.connect.json.JsonConverter;
import org.apache.kafka.connect.source.SourceRecord;

/** Writes the changes of the database "bank" as Kafka Connect would send them: PORT BARE_FILE ENVELOPE_FILE. */
public class Capture {
  public static void main(String[] args) throws Exception {
    Properties p = new Properties();
    p.put("name", "capture");
    p.put("connector.class", "io.debezium.connector.mysql.MySqlConnector");
    p.put("offset.storage", "org.apache.kafka.connect.storage.MemoryOffsetBackingStore");
    p.put("schema.history.internal", "io.debezium.relational.history.MemorySchemaHistory");
    p.put("database.hostname", "127.0.0.1");
    p.put("database.port", args[0]);
    p.put("database.user", "root");
    p.put("database.password", "");
    p.put("database.server.id", "7001");
    p.put("database.include.list", "bank");
    p.put("topic.prefix", "mysql");
    p.put("include.schema.changes", "false");
    PrintStream bare = new PrintStream(args[1], "UTF-8");
    PrintStream envelope = new PrintStream(args[2], "UTF-8");
    JsonConverter withoutSchema = converter(false);
    JsonConverter withSchema = converter(true);
    DebeziumEngine.create(Connect.class).using(p).notifying(event -> {
      print(bare, withoutSchema, event.value());
      print(envelope, withSchema, event.value());
    }).build().run();
  }

  static JsonConverter converter(boolean schemas) {
    JsonConverter converter = new JsonConverter();
    converter.configure(Map.of("schemas.enable", schemas), false);
    return converter;
  }

  /** A tombstone is printed as kafka-console-consumer prints it. */
  static void print(PrintStream out, JsonConverter converter, SourceRecord r) {
    byte[] value = converter.fromConnectData(r.topic(), r.valueSchema(), r.value());
    out.println(value == null ? "null" : new String(value));
    out.flush();
  }
}
