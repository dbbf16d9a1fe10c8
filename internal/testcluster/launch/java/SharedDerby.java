import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.util.Arrays;
import java.util.Properties;
import org.apache.derby.jdbc.ClientDriver;

/**
 * Derby's network driver, for jdbc:shared-derby://…, without savepoints. Hive nests them, which that
 * driver refuses, and needs them only on databases where a failed query spoils its transaction.
 */
public class SharedDerby extends ClientDriver {
  static void register() throws SQLException {
    DriverManager.registerDriver(new SharedDerby());
  }

  @Override
  public boolean acceptsURL(String url) {
    return url.startsWith("jdbc:shared-derby:");
  }

  @Override
  public Connection connect(String url, Properties properties) throws SQLException {
    if (!acceptsURL(url)) {
      return null;
    }
    Connection real = new ClientDriver().connect(url.replace("shared-", ""), properties);
    return proxy(Connection.class, (self, method, args) -> {
      if (method.getReturnType() == Savepoint.class) {
        return proxy(Savepoint.class, (savepoint, any, none) -> null);
      }
      try {
        return Arrays.asList(method.getParameterTypes()).contains(Savepoint.class) ? null : method.invoke(real, args);
      } catch (InvocationTargetException e) {
        throw e.getCause();
      }
    });
  }

  private static <T> T proxy(Class<T> type, InvocationHandler handler) {
    return type.cast(Proxy.newProxyInstance(SharedDerby.class.getClassLoader(), new Class<?>[] {type}, handler));
  }
}
