import com.sun.management.OperatingSystemMXBean;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.management.ManagementFactory;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * The figures of one job, from its first read to its last result. Its sources and its sink, which
 * are all in this JVM, report here.
 */
final class Meter {
  static volatile Meter current;

  private static final List<Path> COMPILERS = compilerThreads();

  private long startNs = -1;
  private long spentNs;
  private long events;
  private long results;
  private long checksum;

  /** The processor time of the whole JVM. */
  static long processNs() {
    return ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class).getProcessCpuTime();
  }

  synchronized void start() throws IOException {
    if (startNs < 0) startNs = workNs();
  }

  synchronized void addEvents(long count) {
    events += count;
  }

  synchronized void finish(long results, long checksum) throws IOException {
    spentNs = workNs() - startNs;
    this.results = results;
    this.checksum = checksum;
  }

  synchronized String toJson(long jvmStartNs) {
    return String.format(
        "{\"events\": %d, \"processor_s\": %s, \"results\": %d, \"checksum\": %d,"
            + " \"jvm_start_s\": %s, \"jvm_total_s\": %s}",
        events, spentNs / 1e9, results, checksum >>> 32, jvmStartNs / 1e9, processNs() / 1e9);
  }

  /** Leaves out the just-in-time compilers, which a job that ran for days would not notice. */
  private static long workNs() throws IOException {
    long total = processNs();
    for (Path thread : COMPILERS) {
      total -= Long.parseLong(Files.readString(thread.resolve("schedstat")).split(" ")[0]);
    }
    return total;
  }

  /** They are always the same threads, with -XX:-UseDynamicNumberOfCompilerThreads. */
  private static List<Path> compilerThreads() {
    List<Path> found = new ArrayList<>();
    try (DirectoryStream<Path> threads = Files.newDirectoryStream(Path.of("/proc/self/task"))) {
      for (Path thread : threads) {
        if (Files.readString(thread.resolve("comm")).contains("CompilerThre")) found.add(thread);
      }
    } catch (IOException error) {
      throw new UncheckedIOException(error);
    }
    return found;
  }
}
