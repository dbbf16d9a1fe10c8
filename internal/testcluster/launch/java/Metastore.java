import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Arrays;
import org.apache.hadoop.hive.metastore.HiveMetaStore;

/** Arguments: the port, and the scripts that make a new database's tables. */
public class Metastore {
  public static void main(String[] args) throws Throwable {
    if (!Files.exists(Path.of("db"))) {
      createDatabase(Arrays.copyOfRange(args, 1, args.length));
    }
    HiveMetaStore.main(new String[] {"-p", args[0]});
  }

  static void createDatabase(String[] scripts) throws Exception {
    try (Connection db = DriverManager.getConnection("jdbc:derby:db;create=true");
        Statement statement = db.createStatement()) {
      db.setAutoCommit(false);
      for (String script : scripts) {
        for (String sql : Files.readString(Path.of(script + ".derby.sql")).replaceAll("--.*", "").split(";")) {
          try {
            if (!sql.isBlank()) {
              statement.execute(sql);
            }
          } catch (SQLException e) {
            throw new SQLException(script + ": " + sql.strip(), e);
          }
        }
      }
      db.commit();
    }
  }
}
