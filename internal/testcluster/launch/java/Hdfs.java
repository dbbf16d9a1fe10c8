import java.io.File;
import java.net.InetAddress;
import java.net.ServerSocket;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.MiniDFSCluster;

/** Arguments: the NameNode's port, a port to open once files can be written, and folders for everyone. */
public class Hdfs {
  public static void main(String[] args) throws Exception {
    File data = new File("data").getAbsoluteFile();
    MiniDFSCluster cluster = new MiniDFSCluster.Builder(new HdfsConfiguration(), data)
        .nameNodePort(Integer.parseInt(args[0]))
        .format(!data.exists())
        .storagesPerDatanode(1)
        .build();
    for (int i = 2; i < args.length; i++) {
      Path folder = new Path(new Path(args[i]).toUri().getPath());
      cluster.getFileSystem().mkdirs(folder);
      cluster.getFileSystem().setPermission(folder, new FsPermission((short) 01777));
    }
    try (ServerSocket ready = new ServerSocket(Integer.parseInt(args[1]), 0, InetAddress.getLoopbackAddress())) {
      while (true) {
        ready.accept().close();
      }
    }
  }
}
