import java.io.IOException;
import java.util.Set;
import org.apache.flink.api.connector.sink2.Sink;
import org.apache.flink.api.connector.sink2.SinkWriter;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.ConfigOptions;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.table.connector.sink.DynamicTableSink;
import org.apache.flink.table.connector.sink.SinkV2Provider;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.binary.BinaryStringData;
import org.apache.flink.table.factories.DynamicTableSinkFactory;
import org.apache.flink.table.factories.FactoryUtil;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.types.RowKind;

/**
 * The connector "checksum", which tallies rows as ../tally.h does. A retraction takes its row out
 * again, so the tally is that of the final result.
 */
public final class ChecksumSink implements DynamicTableSinkFactory {
  /** Whether a row is a key and a count, and stands for that many rows of only the key. */
  private static final ConfigOption<Boolean> COUNTS =
      ConfigOptions.key("counts").booleanType().defaultValue(false);

  @Override
  public String factoryIdentifier() {
    return "checksum";
  }

  @Override
  public Set<ConfigOption<?>> requiredOptions() {
    return Set.of();
  }

  @Override
  public Set<ConfigOption<?>> optionalOptions() {
    return Set.of(COUNTS);
  }

  @Override
  public DynamicTableSink createDynamicTableSink(Context context) {
    return new Table(
        context.getPhysicalRowDataType().getLogicalType().getChildren().stream()
            .map(LogicalType::getTypeRoot)
            .toArray(LogicalTypeRoot[]::new),
        FactoryUtil.createTableFactoryHelper(this, context).getOptions().get(COUNTS));
  }

  private record Table(LogicalTypeRoot[] types, boolean counts) implements DynamicTableSink {
    @Override
    public ChangelogMode getChangelogMode(ChangelogMode offered) {
      return ChangelogMode.all();
    }

    @Override
    public SinkRuntimeProvider getSinkRuntimeProvider(Context context) {
      return SinkV2Provider.of(sink(types, counts));
    }

    private static Sink<RowData> sink(LogicalTypeRoot[] types, boolean counts) {
      return context -> new Writer(types, counts);
    }

    @Override
    public DynamicTableSink copy() {
      return this;
    }

    @Override
    public String asSummaryString() {
      return "checksum";
    }
  }

  private static final class Writer implements SinkWriter<RowData> {
    private static final long NS_IN_MS = 1_000_000;
    private static final long NS_IN_DAY = 86_400_000 * NS_IN_MS;

    private final LogicalTypeRoot[] types;
    private final boolean counts;
    private long results;
    private long checksum;

    Writer(LogicalTypeRoot[] types, boolean counts) {
      this.types = types;
      this.counts = counts;
    }

    @Override
    public void write(RowData row, Context context) {
      long hash = 0;
      for (int i = 0, end = counts ? 1 : types.length; i < end; i++) {
        hash = (hash + wordOf(row, i)) * 0x9e3779b97f4a7c15L;
        hash ^= hash >>> 32;
      }
      long weight = counts ? row.getLong(1) : 1;
      RowKind kind = row.getRowKind();
      if (kind == RowKind.UPDATE_BEFORE || kind == RowKind.DELETE) weight = -weight;
      results += weight;
      checksum += weight * hash;
    }

    private long wordOf(RowData row, int i) {
      return switch (types[i]) {
        case BIGINT -> row.getLong(i);
        case DOUBLE -> Float.floatToRawIntBits((float) row.getDouble(i));
        case DATE -> row.getInt(i) * NS_IN_DAY;
        case TIMESTAMP_WITHOUT_TIME_ZONE -> row.getTimestamp(i, 3).getMillisecond() * NS_IN_MS;
        case VARCHAR, CHAR -> wordOf((BinaryStringData) row.getString(i));
        default -> throw new IllegalArgumentException("no checksum for " + types[i]);
      };
    }

    private static long wordOf(BinaryStringData text) {
      int size = text.getSizeInBytes();
      if (size == 0) return 0;
      return (long) size << 16 | (text.byteAt(0) & 0xff) << 8 | text.byteAt(size - 1) & 0xff;
    }

    @Override
    public void flush(boolean atEnd) throws IOException {
      if (atEnd) Meter.current.finish(results, checksum);
    }

    @Override
    public void close() {}
  }
}
