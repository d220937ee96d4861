import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.NetworkInterface;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.jobgraph.JobGraph;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.annotation.DataTypeHint;
import org.apache.flink.table.api.TableDescriptor;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.binary.BinaryStringData;
import org.apache.flink.table.functions.ScalarFunction;

/**
 * Runs Nexmark's queries in Flink's embedded cluster. Its argument is queries.sql. Each line of its
 * input is "QUERY rows|counts FOLDER", and is answered with a line of JSON.
 */
public final class Nexmark {
  private static final Map<String, String> SETTINGS =
      Map.ofEntries(
          // More tasks would add exchanges, and so cost processor time.
          Map.entry("parallelism.default", "1"),
          Map.entry("pipeline.object-reuse", "true"),
          Map.entry("state.backend.type", "hashmap"),
          Map.entry("restart-strategy.type", "none"),
          Map.entry("table.exec.mini-batch.enabled", "true"),
          Map.entry("table.exec.mini-batch.allow-latency", "2s"),
          Map.entry("table.exec.mini-batch.size", "50000"),
          Map.entry("table.local-time-zone", "UTC"),
          Map.entry("taskmanager.memory.managed.size", "512m"),
          Map.entry("jobmanager.bind-host", "127.0.0.1"),
          Map.entry("taskmanager.bind-host", "127.0.0.1"),
          Map.entry("rest.bind-address", "127.0.0.1"),
          Map.entry("rest.address", "127.0.0.1"));

  private static final String TIME = "ts TIMESTAMP(3), ";
  private static final String WATERMARK = ", WATERMARK FOR ts AS SOURCE_WATERMARK()";
  private static final String PERSON =
      "id BIGINT, name STRING, email STRING, credit_card STRING, city STRING, state STRING,"
          + " extra STRING";
  private static final String AUCTION =
      "expires TIMESTAMP(3), id BIGINT, seller BIGINT, category BIGINT, initial_bid BIGINT,"
          + " reserve BIGINT, item STRING, description STRING, extra STRING";
  private static final String BID =
      "auction BIGINT, bidder BIGINT, price BIGINT, channel STRING, url STRING, extra STRING";
  private static final String LABEL = "label_key BIGINT, label_value STRING";
  private static final long WALL_WINDOW_MS = 10_000;

  /** For q14. It is quicker than the SQL that dquob runs. */
  public static final class LettersC extends ScalarFunction {
    public long eval(@DataTypeHint("STRING") StringData text) {
      long count = 0;
      for (byte letter : ((BinaryStringData) text).toBytes()) count += letter == 'c' ? 1 : 0;
      return count;
    }
  }

  public static void main(String[] arguments) {
    try {
      serve(readQueries(Path.of(arguments[0])));
    } catch (Exception error) {
      error.printStackTrace();
      System.exit(1);
    }
    System.exit(0);
  }

  private static void serve(Map<String, String> queries) throws Exception {
    if (NetworkInterface.networkInterfaces().anyMatch(one -> !one.getName().equals("lo"))) {
      throw new IllegalStateException("this host has a network; run under bench/peers/isolate");
    }
    MiniCluster cluster =
        new MiniCluster(
            new MiniClusterConfiguration.Builder()
                .setConfiguration(Configuration.fromMap(SETTINGS))
                .build());
    cluster.start();
    BufferedReader requests = new BufferedReader(new InputStreamReader(System.in));
    long jvmStartNs = 0;
    for (String request; (request = requests.readLine()) != null; ) {
      String[] words = request.split(" ", 3);
      Meter meter = Meter.current = new Meter();
      cluster.executeJobBlocking(
          plan(queries.get(words[0]), words[1].equals("counts"), Path.of(words[2])));
      // The first job loads most of Flink.
      if (jvmStartNs == 0) jvmStartNs = Meter.processNs();
      // No job pays for the garbage of the one before.
      System.gc();
      System.out.println(meter.toJson(jvmStartNs));
    }
  }

  private static Map<String, String> readQueries(Path file) throws IOException {
    Map<String, String> queries = new HashMap<>();
    String name = "";
    for (String line : Files.readAllLines(file)) {
      if (line.matches("-- q\\d+")) name = line.substring(3);
      queries.merge(name, line + "\n", String::concat);
    }
    return queries;
  }

  private static JobGraph plan(String query, boolean counts, Path folder) {
    StreamExecutionEnvironment streams =
        new StreamExecutionEnvironment(Configuration.fromMap(SETTINGS));
    StreamTableEnvironment flink = StreamTableEnvironment.create(streams);
    Path bids = folder.resolve("bid.bin");
    declare(flink, "person", PERSON + WATERMARK, folder.resolve("person.bin"), 0);
    declare(flink, "auction", AUCTION + WATERMARK, folder.resolve("auction.bin"), 0);
    declare(flink, "bid", BID + WATERMARK, bids, 0);
    long wallWindowMs = counts ? WALL_WINDOW_MS : 0;
    declare(flink, "arriving_bid", BID + ", arrival AS PROCTIME()", bids, wallWindowMs);
    declare(flink, "label", LABEL, folder.resolve("label.bin"), 0);
    flink.createTemporarySystemFunction("letters_c", LettersC.class);
    TableDescriptor sink =
        TableDescriptor.forConnector("checksum").option("counts", String.valueOf(counts)).build();
    flink.createStatementSet().addInsert(sink, flink.sqlQuery(query)).attachAsDataStream();
    return streams.getStreamGraph().getJobGraph();
  }

  private static void declare(
      TableEnvironment flink, String name, String columns, Path file, long wallWindowMs) {
    flink.executeSql(
        String.format(
            "CREATE TABLE %s (%s)"
                + " WITH ('connector' = 'events', 'path' = '%s', 'wall-window-ms' = '%d')",
            name, TIME + columns, file.toString().replace("'", "''"), wallWindowMs));
  }
}
