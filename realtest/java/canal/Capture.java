import com.alibaba.fastjson2.JSON;
import com.alibaba.fastjson2.JSONWriter;
import com.alibaba.otter.canal.connector.core.producer.MQMessageUtils;
import com.alibaba.otter.canal.filter.aviater.AviaterRegexFilter;
import com.alibaba.otter.canal.parse.inbound.mysql.MysqlEventParser;
import com.alibaba.otter.canal.parse.index.MemoryLogPositionManager;
import com.alibaba.otter.canal.parse.support.AuthenticationInfo;
import com.alibaba.otter.canal.protocol.CanalEntry;
import com.alibaba.otter.canal.protocol.FlatMessage;
import com.alibaba.otter.canal.protocol.Message;
import com.alibaba.otter.canal.sink.AbstractCanalEventSink;
import java.io.PrintStream;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadPoolExecutor;

/** Writes the changes of the database "bank" as the flat messages of Canal's Kafka producer: PORT FILE. */
public class Capture {
  public static void main(String[] args) throws Exception {
    PrintStream out = new PrintStream(args[1], "UTF-8");
    ThreadPoolExecutor pool = (ThreadPoolExecutor) Executors.newFixedThreadPool(1);
    MysqlEventParser parser = new MysqlEventParser();
    parser.setDestination("capture");
    parser.setSlaveId(7002);
    parser.setParallel(false);
    parser.setMasterInfo(new AuthenticationInfo(new InetSocketAddress("127.0.0.1", Integer.parseInt(args[0])), "root", ""));
    parser.setEventFilter(new AviaterRegexFilter("bank\\..*"));
    MemoryLogPositionManager positions = new MemoryLogPositionManager();
    positions.start();
    parser.setLogPositionManager(positions);
    parser.setEventSink(new AbstractCanalEventSink<List<CanalEntry.Entry>>() {
      long batch;

      public boolean sink(List<CanalEntry.Entry> entries, InetSocketAddress from, String destination) {
        Message message = new Message(++batch, false, entries);
        for (FlatMessage flat : MQMessageUtils.messageConverter(MQMessageUtils.buildMessageData(message, pool), batch)) {
          out.println(JSON.toJSONString(flat, JSONWriter.Feature.WriteNulls));
        }
        out.flush();
        return true;
      }
    });
    parser.start();
    Thread.currentThread().join();
  }
}
