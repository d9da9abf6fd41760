import java.io.BufferedReader;
import java.io.File;
import java.io.InputStreamReader;
import java.util.Arrays;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.HBaseConfiguration;
import org.apache.hadoop.hbase.LocalHBaseCluster;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.client.ColumnFamilyDescriptorBuilder;
import org.apache.hadoop.hbase.client.ConnectionFactory;
import org.apache.hadoop.hbase.client.TableDescriptorBuilder;
import org.apache.hadoop.hbase.util.Bytes;
import org.apache.hadoop.hbase.zookeeper.MiniZooKeeperCluster;

/** Runs HBase (DATA PORT), and creates a table for each line of input: NAME VERSIONS SPLIT... */
public class Standalone {
  public static void main(String[] args) throws Exception {
    Configuration conf = HBaseConfiguration.create();
    conf.set("hbase.tmp.dir", args[0]);
    conf.set("hbase.rootdir", "file://" + args[0] + "/root");
    conf.set("hbase.unsafe.stream.capability.enforce", "false");
    conf.set("hbase.wal.provider", "filesystem");
    conf.set("hbase.zookeeper.quorum", "127.0.0.1");
    conf.set("hbase.zookeeper.property.clientPort", args[1]);
    conf.set("hbase.master.hostname", "127.0.0.1");
    conf.set("hbase.unsafe.regionserver.hostname", "127.0.0.1");
    for (String role : new String[] {"master", "regionserver"}) {
      conf.set("hbase." + role + ".ipc.address", "127.0.0.1");
      conf.set("hbase." + role + ".port", "0");
      conf.set("hbase." + role + ".info.port", "-1");
    }
    conf.set("hbase.master.wait.on.regionservers.maxtostart", "1");
    conf.set("hbase.regionserver.msginterval", "200");

    MiniZooKeeperCluster zookeeper = new MiniZooKeeperCluster(conf);
    zookeeper.addClientPort(Integer.parseInt(args[1]));
    zookeeper.startup(new File(args[0], "zookeeper"));
    LocalHBaseCluster cluster = new LocalHBaseCluster(conf, 1, 1);
    cluster.startup();
    while (!cluster.getMaster(0).isInitialized()) {
      Thread.sleep(100);
    }
    Admin admin = ConnectionFactory.createConnection(cluster.getConfiguration()).getAdmin();
    System.out.println("HBase is ready");

    BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
    for (String line; (line = input.readLine()) != null; ) {
      String[] words = line.split(" ");
      TableDescriptorBuilder table = TableDescriptorBuilder.newBuilder(TableName.valueOf(words[0]))
          .setColumnFamily(ColumnFamilyDescriptorBuilder.newBuilder(Bytes.toBytes("d"))
              .setMaxVersions(Integer.parseInt(words[1])).build());
      admin.createTable(table.build(), Bytes.toByteArrays(Arrays.copyOfRange(words, 2, words.length)));
      System.out.println("created " + words[0]);
    }
    System.exit(0);
  }
}
