import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.kafka.clients.producer.ProducerInterceptor;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;

/**
 * Stamps each record as if Maxwell had sent it two seconds after the change. A test moves MySQL's clock
 * through a day with SET timestamp; this moves the producer's with it.
 */
public class BinlogClock implements ProducerInterceptor<String, String> {
  private static final Pattern TS = Pattern.compile("\"ts\":(\\d+)");

  public ProducerRecord<String, String> onSend(ProducerRecord<String, String> r) {
    Matcher ts = TS.matcher(r.value());
    ts.find();
    return new ProducerRecord<>(r.topic(), r.partition(), (Long.parseLong(ts.group(1)) + 2) * 1000, r.key(), r.value());
  }

  public void onAcknowledgement(RecordMetadata metadata, Exception exception) {}

  public void configure(Map<String, ?> configs) {}

  public void close() {}
}
