import java.net.InetAddress;
import java.net.ServerSocket;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.crypto.key.KeyProvider;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.hdfs.DistributedFileSystem;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.server.datanode.DataNode;

/** Also makes the encryption zone /zone. Arguments: a port to open once files can be written, and folders for everyone. */
public class SecuredDataNode {
  public static void main(String[] args) throws Exception {
    Configuration conf = new HdfsConfiguration();
    DataNode.createDataNode(new String[0], conf);
    DistributedFileSystem fs = (DistributedFileSystem) FileSystem.get(conf);
    for (int i = 1; i < args.length; i++) {
      share(fs, new Path(args[i]));
    }
    Path zone = new Path("/zone");
    if (!fs.exists(zone)) {
      fs.getKeyProvider().createKey("zone", new KeyProvider.Options(conf).setBitLength(256));
      share(fs, zone);
      fs.createEncryptionZone(zone, "zone");
    }
    while (fs.getDataNodeStats().length == 0) {
      Thread.sleep(200);
    }
    try (ServerSocket ready = new ServerSocket(Integer.parseInt(args[0]), 0, InetAddress.getLoopbackAddress())) {
      while (true) {
        ready.accept().close();
      }
    }
  }

  private static void share(FileSystem fs, Path folder) throws Exception {
    fs.mkdirs(folder);
    fs.setPermission(folder, new FsPermission((short) 01777));
  }
}
