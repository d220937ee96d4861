// Streams kept in MCAP files. dquob/replay.h publishes them again.
#ifndef DQUOB_RECORDING_H_
#define DQUOB_RECORDING_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "dquob/item.h"
#include "dquob/schema.h"

namespace dquob {

// One stream of a recording.
struct Topic {
  std::string name;  // A reader gives it without a leading '/'.
  Schema schema;
  // The paths of the fields that `_time` and `_step` were declared to be, if any.
  std::string time_field;
  std::string step_field;
  // From a reader: why it cannot be read, such as an encoding other than FlatBuffers. It then has
  // no schema, and gives no items.
  absl::Status problem;
};

struct RecordingWriterOptions {
  // Whether to replace a file that exists. Otherwise that is AlreadyExists.
  bool overwrite = false;
  // Whether chunks are compressed, with zstd.
  bool compress = true;
  // A chunk is written once it holds this much, before compression. At most 64 MiB.
  size_t chunk_bytes = size_t{1} << 20;
  // The longest that an event waits to be written and synced to the disk.
  absl::Duration flush_period = absl::Seconds(1);
};

// Safe to use from several threads. Once the file cannot be written, every call gives that error,
// and the file opens up to its last whole chunk.
class RecordingWriter {
 public:
  class Impl;

  // `path` may be a pipe, or "-" for standard output.
  static absl::StatusOr<RecordingWriter> Create(const std::string& path,
                                                const RecordingWriterOptions& options = {});

  RecordingWriter(RecordingWriter&&) noexcept;
  RecordingWriter& operator=(RecordingWriter&&) noexcept;
  // Without Close, it writes what it holds and leaves a recording that says it was cut short.
  ~RecordingWriter();

  absl::Status AddTopic(const Topic& topic);

  // Takes all four kinds of item. Give it Progress too (SubscribeOptions::progress), or a join over
  // the replay must keep every row until the end.
  absl::Status Write(std::string_view topic, const Item& item);

  // Returns once all that was written is on the disk.
  absl::Status Flush();

  // Writes the index. A topic that was given no End is read as having ended well.
  absl::Status Close();

 private:
  explicit RecordingWriter(std::unique_ptr<Impl> impl);
  std::unique_ptr<Impl> impl_;
};

struct RecordingReaderOptions {
  // The topics to read; by default, all. One that is absent or unreadable is an error.
  std::vector<std::string> topics;
  // Only the events from `since_ns` up to, and not at, `until_ns`.
  std::optional<int64_t> since_ns;
  std::optional<int64_t> until_ns;
  // The disorder to allow in a file that another program wrote, which holds no Progress. By
  // default, what a regular file needs, and none in a pipe.
  std::optional<absl::Duration> lateness;
  // Of a chunk, compressed or not, and of a record outside one. A larger one is a Gap.
  uint64_t max_chunk_bytes = uint64_t{1025} << 20;

  // Told that the file is cut short or damaged, when reading comes to that place; and at the end,
  // if the time range held no event.
  std::function<void(std::string_view message)> on_warning;
  // Told of each block read: the position in the file, and its size if that is known. Also called
  // every 100 ms while a pipe is silent. If it returns false, reading is Cancelled.
  std::function<bool(uint64_t done, std::optional<uint64_t> total)> on_read;
};

struct RecordedItem {
  size_t topic = 0;  // Its place in RecordingReader::topics.
  Item item;
};

// Reads a file that need not be trusted. One thread uses it at a time.
class RecordingReader {
 public:
  class Impl;

  // `path` may be a pipe, or "-" for standard input.
  static absl::StatusOr<RecordingReader> Open(const std::string& path,
                                              const RecordingReaderOptions& options = {});

  RecordingReader(RecordingReader&&) noexcept;
  RecordingReader& operator=(RecordingReader&&) noexcept;
  ~RecordingReader();

  // Those asked for, in that order; or else all.
  const std::vector<Topic>& topics() const;

  // The next item; nothing once every readable topic has given its End. Each topic keeps its order,
  // and the topics of a regular file are merged by time, with ties in the order of topics(). What
  // is cut off or damaged is a Gap.
  absl::StatusOr<std::optional<RecordedItem>> Next();

  // Whether reading has come to a place where the file is cut short or damaged.
  bool damaged() const;

 private:
  friend class Replay;

  explicit RecordingReader(std::unique_ptr<Impl> impl);
  // Lets `topic` win ties of time.
  void PutFirst(size_t topic);

  std::unique_ptr<Impl> impl_;
};

}  // namespace dquob

#endif  // DQUOB_RECORDING_H_
