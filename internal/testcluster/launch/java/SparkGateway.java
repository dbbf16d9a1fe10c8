import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.CatalystTypeConverters;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import scala.Option;

/** Argument: the port. Spark's settings come as system properties. */
public record SparkGateway(SparkSession spark) implements Gateway.Session {
  public static void main(String[] args) throws Exception {
    SparkSession root = SparkSession.builder().appName("testcluster").enableHiveSupport().getOrCreate();
    root.sql("SHOW DATABASES").collect();
    // A new session remembers nothing about tables that others have changed since.
    Gateway.serve(args[0], () -> new SparkGateway(root.newSession()));
  }

  @Override
  public List<List<String>> run(String sql) {
    SparkSession.setActiveSession(spark);
    List<List<String>> rows = new ArrayList<>();
    for (Row found : spark.sql(sql).collectAsList()) {
      List<String> row = new ArrayList<>();
      for (int i = 0; i < found.size(); i++) {
        row.add(Gateway.cell(text(found.get(i), found.schema().fields()[i].dataType())));
      }
      rows.add(row);
    }
    return rows;
  }

  /** Spells a value as CAST(value AS STRING) does, but leaves NULL and binary values alone. */
  private Object text(Object value, DataType type) {
    if (value == null || value instanceof byte[] || value instanceof String) {
      return value;
    }
    if (value instanceof BigDecimal decimal) {
      return decimal.toPlainString();
    }
    Literal literal = new Literal(CatalystTypeConverters.createToCatalystConverter(type).apply(value), type);
    return new Cast(literal, DataTypes.StringType, Option.apply(spark.conf().get("spark.sql.session.timeZone"))).eval(null);
  }

  @Override
  public void close() {
    SparkSession.clearActiveSession();
  }
}
