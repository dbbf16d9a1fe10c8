import java.io.File;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.server.namenode.NameNode;
import org.apache.hadoop.hdfs.server.namenode.ha.BootstrapStandby;
import org.apache.hadoop.hdfs.tools.DFSZKFailoverController;
import org.apache.hadoop.metrics2.lib.DefaultMetricsSystem;

/** A NameNode with its failover controller. Argument: namenode1, which formats the file system, or namenode2. */
public class NameNodeWithFailover {
  public static void main(String[] args) throws Exception {
    DefaultMetricsSystem.setMiniClusterMode(true); // lets one JVM register a name twice
    if (!new File("data").exists()) {
      if (args[0].equals("namenode1")) {
        NameNode.format(configuration(args[0]));
        check(DFSZKFailoverController.create(configuration(args[0])).run(new String[] {"-formatZK", "-force"}));
      } else {
        check(BootstrapStandby.run(new String[] {"-force"}, configuration(args[0])));
      }
    }
    NameNode.createNameNode(new String[0], configuration(args[0]));
    check(DFSZKFailoverController.create(configuration(args[0])).run(new String[0]));
  }

  private static Configuration configuration(String id) {
    Configuration conf = new HdfsConfiguration();
    conf.set("dfs.ha.namenode.id", id);
    return conf;
  }

  private static void check(int status) {
    if (status != 0) {
      throw new IllegalStateException("exit status " + status);
    }
  }
}
