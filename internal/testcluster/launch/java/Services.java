import com.unboundid.ldap.listener.InMemoryDirectoryServer;
import com.unboundid.ldap.listener.InMemoryDirectoryServerConfig;
import com.unboundid.ldap.listener.InMemoryListenerConfig;
import java.io.File;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Arrays;
import org.apache.derby.drda.NetworkServerControl;
import org.apache.zookeeper.server.ServerCnxnFactory;
import org.apache.zookeeper.server.ZooKeeperServer;

/** Arguments: the ports of ZooKeeper, Derby and LDAP, LDAP's one user and password, and the database's scripts. */
public class Services {
  public static void main(String[] args) throws Exception {
    InetAddress loopback = InetAddress.getLoopbackAddress();
    File data = new File("zookeeper");
    ServerCnxnFactory.createFactory(new InetSocketAddress(loopback, Integer.parseInt(args[0])), 0)
        .startup(new ZooKeeperServer(data, data, 2000));

    if (!new File("db").exists()) {
      Metastore.createDatabase(Arrays.copyOfRange(args, 5, args.length));
    }
    new NetworkServerControl(loopback, Integer.parseInt(args[1])).start(null);

    InMemoryDirectoryServerConfig config = new InMemoryDirectoryServerConfig("dc=test");
    config.setListenerConfigs(InMemoryListenerConfig.createLDAPConfig("ldap", loopback, Integer.parseInt(args[2]), null));
    InMemoryDirectoryServer ldap = new InMemoryDirectoryServer(config);
    ldap.add("dn: dc=test", "objectClass: domain", "dc: test");
    ldap.add("dn: uid=" + args[3] + ",dc=test", "objectClass: account", "objectClass: simpleSecurityObject",
        "uid: " + args[3], "userPassword: " + args[4]);
    ldap.startListening();
    Thread.currentThread().join();
  }
}
