import java.util.concurrent.locks.ReentrantLock;
import org.apache.hadoop.hive.ql.exec.Utilities;
import org.apache.hadoop.hive.ql.hooks.QueryLifeTimeHook;
import org.apache.hadoop.hive.ql.hooks.QueryLifeTimeHookContext;

/**
 * Makes queries that run MapReduce jobs take turns. Hive's map tasks keep state in static fields, so two jobs in one
 * JVM mix up their inputs. Other statements still run side by side.
 */
public class OneJobAtATime implements QueryLifeTimeHook {
  private static final ReentrantLock TURN = new ReentrantLock(true);

  @Override
  public void beforeExecution(QueryLifeTimeHookContext query) {
    if (!Utilities.getMRTasks(query.getHookContext().getQueryPlan().getRootTasks()).isEmpty()) {
      TURN.lock();
    }
  }

  @Override
  public void afterExecution(QueryLifeTimeHookContext query, boolean failed) {
    while (TURN.isHeldByCurrentThread()) {
      TURN.unlock();
    }
  }

  @Override
  public void beforeCompile(QueryLifeTimeHookContext query) {}

  @Override
  public void afterCompile(QueryLifeTimeHookContext query, boolean failed) {}
}
