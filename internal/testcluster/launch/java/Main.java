import java.lang.reflect.Field;
import java.net.InetAddress;
import java.util.Arrays;

/** Runs a server's main class on loopback. Arguments: the class, and its own arguments. */
public class Main {
  public static void main(String[] args) {
    try {
      makeWildcardLoopback();
      Object rest = Arrays.copyOfRange(args, 1, args.length);
      Class.forName(args[0]).getMethod("main", String[].class).invoke(null, rest);
    } catch (Throwable e) {
      // Left to itself, a server that failed to start lives on in its other threads.
      e.printStackTrace();
      System.exit(1);
    }
  }

  /** Hive 2 and 3 listen on every interface whatever their settings say, and let anyone in. */
  private static void makeWildcardLoopback() throws ReflectiveOperationException {
    Field addresses = InetAddress.class.getDeclaredField("impl");
    addresses.setAccessible(true);
    Field wildcard = addresses.get(null).getClass().getDeclaredField("anyLocalAddress");
    wildcard.setAccessible(true);
    wildcard.set(addresses.get(null), InetAddress.getLoopbackAddress());
  }
}
