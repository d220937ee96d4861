import java.io.IOException;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.ConfigOptions;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.table.connector.source.DynamicTableSource;
import org.apache.flink.table.connector.source.LookupTableSource;
import org.apache.flink.table.connector.source.ScanTableSource;
import org.apache.flink.table.connector.source.SourceProvider;
import org.apache.flink.table.connector.source.abilities.SupportsProjectionPushDown;
import org.apache.flink.table.connector.source.abilities.SupportsSourceWatermark;
import org.apache.flink.table.connector.source.lookup.LookupFunctionProvider;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.factories.DynamicTableSourceFactory;
import org.apache.flink.table.factories.FactoryUtil;
import org.apache.flink.table.functions.FunctionContext;
import org.apache.flink.table.functions.LookupFunction;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.table.types.DataType;
import org.apache.flink.table.types.logical.RowType;

/** The connector "events": a generated file as a stream, or as a table to look up. */
public final class EventTables implements DynamicTableSourceFactory {
  private static final ConfigOption<String> PATH =
      ConfigOptions.key("path").stringType().noDefaultValue();
  private static final ConfigOption<Long> WALL_WINDOW_MS =
      ConfigOptions.key("wall-window-ms").longType().defaultValue(0L);

  @Override
  public String factoryIdentifier() {
    return "events";
  }

  @Override
  public Set<ConfigOption<?>> requiredOptions() {
    return Set.of(PATH);
  }

  @Override
  public Set<ConfigOption<?>> optionalOptions() {
    return Set.of(WALL_WINDOW_MS);
  }

  @Override
  public DynamicTableSource createDynamicTableSource(Context context) {
    RowType type = (RowType) context.getPhysicalRowDataType().getLogicalType();
    EventFile.Column[] columns = new EventFile.Column[type.getFieldCount()];
    Arrays.setAll(columns, i -> new EventFile.Column(i, type.getTypeAt(i).getTypeRoot()));
    return new Table(
        FactoryUtil.createTableFactoryHelper(this, context).getOptions(), type, columns);
  }

  private static final class Table
      implements ScanTableSource,
          LookupTableSource,
          SupportsProjectionPushDown,
          SupportsSourceWatermark {
    private final ReadableConfig options;
    private RowType type;
    private EventFile.Column[] columns;

    Table(ReadableConfig options, RowType type, EventFile.Column[] columns) {
      this.options = options;
      this.type = type;
      this.columns = columns;
    }

    @Override
    public ChangelogMode getChangelogMode() {
      return ChangelogMode.insertOnly();
    }

    @Override
    public ScanRuntimeProvider getScanRuntimeProvider(ScanContext context) {
      return SourceProvider.of(
          new EventSource(options.get(PATH), columns, options.get(WALL_WINDOW_MS)));
    }

    @Override
    public LookupRuntimeProvider getLookupRuntimeProvider(LookupContext context) {
      return LookupFunctionProvider.of(
          new Lookup(options.get(PATH), type, columns, context.getKeys()[0][0]));
    }

    @Override
    public boolean supportsNestedProjection() {
      return false;
    }

    @Override
    public void applyProjection(int[][] kept, DataType produced) {
      EventFile.Column[] all = columns;
      columns = Arrays.stream(kept).map(path -> all[path[0]]).toArray(EventFile.Column[]::new);
      type = (RowType) produced.getLogicalType();
    }

    /** EventSource always emits its own. */
    @Override
    public void applySourceWatermark() {}

    @Override
    public DynamicTableSource copy() {
      return new Table(options, type, columns);
    }

    @Override
    public String asSummaryString() {
      return options.get(PATH);
    }
  }

  /** Holds the whole file in a hash table, by one integer column. */
  public static final class Lookup extends LookupFunction {
    private final String path;
    private final RowType type;
    private final EventFile.Column[] columns;
    private final int key;
    private final Map<Long, List<RowData>> rows = new HashMap<>();

    Lookup(String path, RowType type, EventFile.Column[] columns, int key) {
      this.path = path;
      this.type = type;
      this.columns = columns;
      this.key = key;
    }

    @Override
    public void open(FunctionContext context) throws IOException {
      RowDataSerializer copier = new RowDataSerializer(type);
      try (EventFile file = new EventFile(path, columns)) {
        while (file.advance()) {
          RowData row = copier.copy(file.row());
          rows.put(row.getLong(key), List.of(row));
        }
      }
      Meter.current.addEvents(rows.size());
    }

    @Override
    public Collection<RowData> lookup(RowData wanted) {
      return rows.getOrDefault(wanted.getLong(0), List.of());
    }
  }
}
