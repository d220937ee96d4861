import java.io.Closeable;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.Serializable;
import org.apache.flink.core.memory.MemorySegment;
import org.apache.flink.core.memory.MemorySegmentFactory;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.data.binary.BinaryStringData;
import org.apache.flink.table.types.logical.LogicalTypeRoot;

/** Reads one of the generator's files. It verifies nothing, and copies no text. */
final class EventFile implements Closeable {
  /** A column of the rows, and the position of its field in the FlatBuffers table. */
  record Column(int field, LogicalTypeRoot type) implements Serializable {}

  private static final int CHUNK_BYTES = 256 << 10;

  private final FileInputStream file;
  private final Column[] columns;
  private final GenericRowData row;
  private final byte[] bytes = new byte[CHUNK_BYTES];
  private final MemorySegment chunk = MemorySegmentFactory.wrap(bytes);
  private final MemorySegment[] chunks = {chunk};
  private int next;
  private int end;
  private int table;
  private int vtable;

  EventFile(String path, Column[] columns) throws IOException {
    this.file = new FileInputStream(path);
    this.columns = columns;
    this.row = new GenericRowData(columns.length);
  }

  /** Moves to the next record, if there is one. */
  boolean advance() throws IOException {
    while (end - next < 4 || end - next - 4 < chunk.getIntLittleEndian(next)) {
      System.arraycopy(bytes, next, bytes, 0, end - next);
      end -= next;
      next = 0;
      int count = file.read(bytes, end, CHUNK_BYTES - end);
      if (count <= 0 && end > 0) throw new IOException("a record is cut short");
      if (count <= 0) return false;
      end += count;
    }
    int start = next + 4;
    next = start + chunk.getIntLittleEndian(next);
    table = start + chunk.getIntLittleEndian(start);
    vtable = table - chunk.getIntLittleEndian(table);
    return true;
  }

  long timeMs() {
    return millisAt(placeOf(0));
  }

  /** Valid until the next advance. */
  GenericRowData row() {
    for (int i = 0; i < columns.length; i++) {
      int at = placeOf(columns[i].field);
      if (columns[i].type == LogicalTypeRoot.BIGINT) {
        row.setField(i, chunk.getLongLittleEndian(at));
      } else if (columns[i].type == LogicalTypeRoot.VARCHAR) {
        int text = at + chunk.getIntLittleEndian(at);
        row.setField(i, new BinaryStringData(chunks, text + 4, chunk.getIntLittleEndian(text)));
      } else {
        row.setField(i, TimestampData.fromEpochMillis(millisAt(at)));
      }
    }
    return row;
  }

  @Override
  public void close() throws IOException {
    file.close();
  }

  private int placeOf(int field) {
    return table + chunk.getShortLittleEndian(vtable + 4 + 2 * field);
  }

  private long millisAt(int at) {
    return chunk.getLongLittleEndian(at) / 1_000_000;
  }
}
