import com.fasterxml.jackson.databind.ObjectMapper;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;

/** Takes a JSON list of statements, runs them in one new session, and answers with the last one's rows. */
final class Gateway {
  interface Session extends AutoCloseable {
    List<List<String>> run(String sql) throws Exception;
  }

  private static final ObjectMapper JSON = new ObjectMapper();

  static void serve(String port, Callable<Session> sessions) throws IOException {
    System.setProperty("sun.net.httpserver.nodelay", "true");
    HttpServer server =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), Integer.parseInt(port)), 0);
    // Hive's client keeps a metastore connection for each thread, so the threads are few and stay.
    server.setExecutor(Executors.newFixedThreadPool(12));
    server.createContext("/", exchange -> {
      try (exchange) {
        // A web page can send JSON under this type only with the server's consent.
        if (!"application/json".equals(exchange.getRequestHeaders().getFirst("Content-Type"))) {
          exchange.sendResponseHeaders(415, -1);
          return;
        }
        String[] statements = JSON.readValue(exchange.getRequestBody(), String[].class);
        byte[] reply = JSON.writeValueAsBytes(run(sessions, statements));
        exchange.sendResponseHeaders(200, reply.length);
        exchange.getResponseBody().write(reply);
      }
    });
    server.start();
  }

  private static Map<String, Object> run(Callable<Session> sessions, String[] statements) {
    String current = "opening a session";
    try (Session session = sessions.call()) {
      List<List<String>> rows = List.of();
      for (String sql : statements) {
        current = sql;
        rows = session.run(sql);
      }
      return Map.of("Rows", rows);
    } catch (Throwable e) {
      e.printStackTrace();
      return Map.of("Error", e + "\nin: " + current);
    }
  }

  static String cell(Object value) {
    if (value == null) {
      return "\0NULL";
    }
    return value instanceof byte[] bytes ? HexFormat.of().formatHex(bytes) : value.toString();
  }
}
