import java.io.File;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hive.conf.HiveConf;
import org.apache.hadoop.hive.metastore.HiveMetaStore;
import org.apache.hadoop.hive.metastore.conf.MetastoreConf;
import org.apache.hadoop.hive.metastore.security.HadoopThriftAuthBridge;
import org.apache.hive.service.server.HiveServer2;

/** Arguments: metastore or hiveserver, and a port for each such server, whose own settings are in PORT.xml. */
public class Listeners {
  public static void main(String[] args) throws Exception {
    SharedDerby.register();
    for (int i = 1; i < args.length; i++) {
      int port = Integer.parseInt(args[i]);
      new Thread(() -> serve(args[0], port)).start();
      // One at a time, since a server keeps some settings in static fields while it starts.
      while (!listens(port)) {
        Thread.sleep(200);
      }
    }
    Thread.currentThread().join();
  }

  private static void serve(String kind, int port) {
    try {
      if (kind.equals("metastore")) {
        HiveMetaStore.startMetaStore(port, HadoopThriftAuthBridge.getBridge(), withOwn(MetastoreConf.newMetastoreConf(), port));
      } else {
        HiveServer2 server = new HiveServer2();
        server.init(withOwn(new HiveConf(), port));
        server.start();
      }
    } catch (Throwable e) {
      e.printStackTrace();
      Runtime.getRuntime().halt(1);
    }
  }

  private static <C extends Configuration> C withOwn(C conf, int port) throws IOException {
    Configuration own = new Configuration(false);
    own.addResource(new File(port + ".xml").toURI().toURL());
    own.forEach(setting -> conf.set(setting.getKey(), setting.getValue()));
    return conf;
  }

  private static boolean listens(int port) {
    try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), port)) {
      return true;
    } catch (IOException e) {
      return false;
    }
  }
}
