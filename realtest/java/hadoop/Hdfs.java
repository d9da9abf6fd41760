import java.io.BufferedReader;
import java.io.File;
import java.io.FileOutputStream;
import java.io.InputStreamReader;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.MiniDFSCluster;
import org.apache.hadoop.hdfs.MiniDFSNNTopology;

/** Runs HDFS with two name nodes, and fails over at each line of input: DATA CONF SERVICE PORT PORT. */
public class Hdfs {
  public static void main(String[] args) throws Exception {
    String service = args[2];
    Configuration site = new Configuration(false);
    site.set("dfs.nameservices", service);
    site.set("dfs.ha.namenodes." + service, "nn0,nn1");
    site.set("dfs.client.failover.proxy.provider." + service,
        "org.apache.hadoop.hdfs.server.namenode.ha.ConfiguredFailoverProxyProvider");
    site.set("dfs.replication", "1");
    MiniDFSNNTopology.NSConf nodes = new MiniDFSNNTopology.NSConf(service);
    for (int i = 0; i < 2; i++) {
      nodes.addNN(new MiniDFSNNTopology.NNConf("nn" + i).setIpcPort(Integer.parseInt(args[3 + i])));
      site.set("dfs.namenode.rpc-address." + service + ".nn" + i, "127.0.0.1:" + args[3 + i]);
    }
    site.writeXml(new FileOutputStream(new File(args[1], "hdfs-site.xml")));
    Configuration core = new Configuration(false);
    core.set("fs.defaultFS", "hdfs://" + service);
    core.writeXml(new FileOutputStream(new File(args[1], "core-site.xml")));

    Configuration conf = new HdfsConfiguration();
    conf.setLong("dfs.blocksize", 1 << 20);
    conf.setLong("dfs.heartbeat.interval", 1);
    conf.set("dfs.datanode.hostname", "127.0.0.1");
    MiniDFSCluster cluster = new MiniDFSCluster.Builder(conf, new File(args[0]))
        .nnTopology(new MiniDFSNNTopology().addNameservice(nodes)).numDataNodes(1).build();
    cluster.waitActive();

    BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
    for (int failovers = 0; ; failovers++) {
      cluster.transitionToActive(failovers % 2);
      cluster.triggerHeartbeats();
      System.out.println("active after " + failovers + " failovers");
      if (input.readLine() == null) {
        System.exit(0);
      }
      cluster.transitionToStandby(failovers % 2);
    }
  }
}
