import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.flink.api.common.eventtime.Watermark;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.SourceSplit;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.core.io.InputStatus;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.table.data.RowData;

/**
 * One file as a stream, with its watermarks. It is read on the task's own thread, where Flink's
 * FileSource would hand each batch over from another.
 *
 * @param wallWindowMs if not 0, the stream ends only after a window of the wall clock of that size
 *     has closed, since Flink would drop one that is open
 */
record EventSource(String path, EventFile.Column[] columns, long wallWindowMs)
    implements Source<RowData, SourceSplit, Void> {
  private static final int EVENTS_PER_POLL = 1024;
  private static final long TIMER_SLACK_MS = 500;

  @Override
  public Boundedness getBoundedness() {
    return Boundedness.BOUNDED;
  }

  @Override
  public SourceReader<RowData, SourceSplit> createReader(SourceReaderContext context)
      throws IOException {
    return new Reader(new EventFile(path, columns), wallWindowMs);
  }

  @Override
  public SplitEnumerator<SourceSplit, Void> createEnumerator(
      SplitEnumeratorContext<SourceSplit> context) {
    return new NoSplits();
  }

  @Override
  public SplitEnumerator<SourceSplit, Void> restoreEnumerator(
      SplitEnumeratorContext<SourceSplit> context, Void state) {
    return new NoSplits();
  }

  @Override
  public SimpleVersionedSerializer<SourceSplit> getSplitSerializer() {
    return new NoState<>();
  }

  @Override
  public SimpleVersionedSerializer<Void> getEnumeratorCheckpointSerializer() {
    return new NoState<>();
  }

  private static final class Reader implements SourceReader<RowData, SourceSplit> {
    private final EventFile file;
    private final long wallWindowMs;
    private long events;
    private CompletableFuture<Void> ending;

    Reader(EventFile file, long wallWindowMs) {
      this.file = file;
      this.wallWindowMs = wallWindowMs;
    }

    @Override
    public InputStatus pollNext(ReaderOutput<RowData> output) throws IOException {
      if (ending == null) {
        if (events == 0) Meter.current.start();
        if (readSome(output)) return InputStatus.MORE_AVAILABLE;
        Meter.current.addEvents(events);
        ending = new CompletableFuture<>();
        ending.completeOnTimeout(null, waitMs(), TimeUnit.MILLISECONDS);
      }
      return ending.isDone() ? InputStatus.END_OF_INPUT : InputStatus.NOTHING_AVAILABLE;
    }

    private boolean readSome(ReaderOutput<RowData> output) throws IOException {
      for (int i = 0; i < EVENTS_PER_POLL; i++, events++) {
        if (!file.advance()) return false;
        output.collect(file.row(), file.timeMs());
      }
      output.emitWatermark(new Watermark(file.timeMs() - 1));
      return true;
    }

    private long waitMs() {
      if (wallWindowMs == 0) return 0;
      // The last events may reach the window's operator a little after they are read.
      long lastArrival = System.currentTimeMillis() + TIMER_SLACK_MS;
      return wallWindowMs - lastArrival % wallWindowMs + 2 * TIMER_SLACK_MS;
    }

    @Override
    public CompletableFuture<Void> isAvailable() {
      return ending == null ? CompletableFuture.completedFuture(null) : ending;
    }

    @Override
    public void start() {}

    @Override
    public List<SourceSplit> snapshotState(long checkpoint) {
      return List.of();
    }

    @Override
    public void addSplits(List<SourceSplit> splits) {}

    @Override
    public void notifyNoMoreSplits() {}

    @Override
    public void close() throws IOException {
      file.close();
    }
  }

  /** The one reader knows its file. */
  private static final class NoSplits implements SplitEnumerator<SourceSplit, Void> {
    @Override
    public void start() {}

    @Override
    public void handleSplitRequest(int subtask, String host) {}

    @Override
    public void addSplitsBack(List<SourceSplit> splits, int subtask) {}

    @Override
    public void addReader(int subtask) {}

    @Override
    public Void snapshotState(long checkpoint) {
      return null;
    }

    @Override
    public void close() {}
  }

  /** There are no checkpoints. */
  private static final class NoState<T> implements SimpleVersionedSerializer<T> {
    @Override
    public int getVersion() {
      return 1;
    }

    @Override
    public byte[] serialize(T state) {
      return new byte[0];
    }

    @Override
    public T deserialize(int version, byte[] bytes) {
      return null;
    }
  }
}
