import java.util.Scanner;
import org.apache.log4j.Level;
import org.apache.log4j.LogManager;
import org.apache.spark.sql.CarbonSession;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** Runs the statements of standard input, one a line, and prints each result's rows after "row: ". */
public class Engine {
  public static void main(String[] arguments) {
    LogManager.getLoggerRepository().setThreshold(Level.ERROR);
    SparkSession.Builder builder = SparkSession.builder().master("local[1]")
        .config("spark.driver.host", "127.0.0.1").config("spark.driver.bindAddress", "127.0.0.1")
        .config("spark.ui.enabled", "false").config("spark.sql.shuffle.partitions", "1")
        .config("spark.sql.warehouse.dir", arguments[0]);
    SparkSession spark = CarbonSession.CarbonBuilder(builder).getOrCreateCarbonSession(arguments[0]);
    int status = 0;
    for (Scanner input = new Scanner(System.in, "UTF-8"); input.hasNextLine(); ) {
      String statement = input.nextLine();
      try {
        for (Row row : spark.sql(statement).collectAsList()) {
          System.out.println("row: " + row.mkString("|"));
        }
      } catch (Exception e) {
        System.err.println("failed: " + statement);
        e.printStackTrace();
        status = 1;
      }
    }
    System.exit(status);
  }
}
