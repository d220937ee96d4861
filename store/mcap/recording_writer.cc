#include <algorithm>
#include <functional>
#include <map>
#include <thread>
#include <utility>

#include "base/clock.h"
#include "base/status.h"
#include "base/sync.h"
#include "base/thread.h"
#include "dquob/recording.h"
#include "schemas/compatible.h"
#include "store/mcap/catalog.h"
#include "store/mcap/file_writer.h"
#include "store/mcap/notes.h"
#include "store/mcap/records.h"

namespace dquob {

class RecordingWriter::Impl {
 public:
  Impl(std::unique_ptr<mcap::OutputFile> out, const RecordingWriterOptions& options)
      : options_(options), out_(std::move(out)), file_(*out_, options.compress) {}

  ~Impl() {
    StopFlusher();
    Flush().IgnoreError();  // The missing end tells a reader all that can be told.
  }

  absl::Status Start() {
    MutexLock lock(mutex_);
    DQUOB_RETURN_IF_ERROR(file_.WriteHeader());
    DQUOB_ASSIGN_OR_RETURN(flusher_, StartThread("dquob-record", [this] { FlushInTime(); }));
    return absl::OkStatus();
  }

  absl::Status AddTopic(const Topic& topic) {
    MutexLock lock(mutex_);
    DQUOB_RETURN_IF_ERROR(CheckOpen());
    const std::string_view name = mcap::Bare(topic.name);
    DQUOB_RETURN_IF_ERROR(mcap::CheckTopicName(topic.name));
    if (!topic.schema) return Invalid("the topic '", name, "' needs a schema");
    if (streams_.contains(name)) {
      return absl::AlreadyExistsError(Cat("there is already a topic named '", name, "'"));
    }
    if (streams_.size() == UINT16_MAX) {
      return absl::ResourceExhaustedError("MCAP has room for only 65,535 topics");
    }
    const absl::StatusOr<uint16_t> channel = file_.WriteChannel(topic);
    if (channel.ok()) streams_.emplace(name, Stream{*channel, topic.schema});
    Dirty();
    return Kept(channel.status());
  }

  absl::Status Write(std::string_view topic, const Item& item) {
    MutexLock lock(mutex_);
    DQUOB_RETURN_IF_ERROR(CheckOpen());
    const auto found = streams_.find(mcap::Bare(topic));
    if (found == streams_.end()) return absl::NotFoundError(Cat("there is no topic '", topic, "'"));
    Stream& stream = found->second;
    if (stream.ended) return absl::FailedPreconditionError(Cat("'", topic, "' has ended"));

    if (const Progress* progress = item.progress()) {
      // It waits for another item, so that an idle stream adds nothing to the file.
      if (!std::exchange(stream.progress, *progress)) advanced_.push_back(&stream);
      return absl::OkStatus();
    }
    if (const Event* event = item.event()) {
      DQUOB_RETURN_IF_ERROR(CheckType(event->record, stream));
      DQUOB_RETURN_IF_ERROR(Kept(AddEvent(*event, stream)));
    } else {
      AddGapOrEnd(item, stream);
    }
    Dirty();
    return file_.chunk_bytes() < options_.chunk_bytes ? absl::OkStatus() : Kept(file_.WriteChunk());
  }

  absl::Status Flush() {
    {
      MutexLock lock(mutex_);
      if (closed_ || !fault_.ok()) return fault_;
      due_ = kNever;
      DQUOB_RETURN_IF_ERROR(Kept(file_.WriteChunk()));
    }
    // With no lock, as a disk can take seconds about it.
    const absl::Status synced = out_->Sync();
    MutexLock lock(mutex_);
    return Kept(synced);
  }

  absl::Status Close() {
    StopFlusher();
    MutexLock lock(mutex_);
    if (std::exchange(closed_, true) || !fault_.ok()) return fault_;
    AddProgress();
    DQUOB_RETURN_IF_ERROR(Kept(file_.Finish()));
    return Kept(out_->Sync());
  }

 private:
  struct Stream {
    uint16_t channel;
    Schema schema;
    Envelope last;
    std::optional<uint64_t> last_chunk;  // The one that holds `last`.
    std::optional<Progress> progress;    // Not yet in a chunk.
    bool after_gap = false;
    bool ended = false;
  };

  static absl::Status CheckType(const Record& record, const Stream& stream) {
    if (!record) return Invalid("the record is empty");
    if (record.schema().fingerprint() == stream.schema.fingerprint()) return absl::OkStatus();
    return Prefixed("the record is not of the topic's type",
                    CheckReadableAs(record.schema(), stream.schema));
  }

  absl::Status CheckOpen() const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    return closed_ && fault_.ok() ? absl::FailedPreconditionError("the recording is closed")
                                  : fault_;
  }

  // Remembers the first failure of the file.
  absl::Status Kept(const absl::Status& status) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    fault_.Update(status);
    return fault_;
  }

  void AddProgress() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    for (Stream* stream : advanced_) {
      mcap::AppendMark({stream->channel, *std::exchange(stream->progress, std::nullopt)},
                       file_.chunk());
    }
    advanced_.clear();
  }

  absl::Status AddEvent(const Event& event, Stream& stream) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    const Bytes data = event.record.bytes();
    // A large event has a chunk to itself, so that a limit on events is one on chunks too.
    if (data.size() >= options_.chunk_bytes) DQUOB_RETURN_IF_ERROR(file_.WriteChunk());
    AddProgress();
    // With the gap itself, this event shows whether the loss touches a time range.
    if (std::exchange(stream.after_gap, false)) file_.ReadAlways();
    if (stream.last_chunk != file_.chunk_count()) stream.last = {};
    mcap::AppendEnvelope(stream.last, event.envelope, file_.chunk());
    file_.AddMessage(mcap::HeadFor(stream.channel, event.envelope), mcap::AsText(data));
    stream.last = event.envelope;
    stream.last_chunk = file_.chunk_count();
    return absl::OkStatus();
  }

  void AddGapOrEnd(const Item& item, Stream& stream) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    AddProgress();
    const int64_t after_ns = stream.last_chunk ? stream.last.time_ns : Progress::kNone;
    mcap::AppendMark({stream.channel, item, after_ns}, file_.chunk());
    file_.ReadAlways();
    (item.end() != nullptr ? stream.ended : stream.after_gap) = true;
  }

  void Dirty() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    if (due_ != kNever || options_.flush_period == absl::InfiniteDuration()) return;
    due_ = DeadlineAfter(options_.flush_period);
    changed_.NotifyOne();
  }

  // False once there will be nothing more to flush.
  bool AwaitDue() {
    MutexLock lock(mutex_);
    while (!stopping_ && Now() < due_) changed_.Wait(mutex_, due_);
    return !stopping_;
  }

  void FlushInTime() {
    while (AwaitDue() && Flush().ok()) {
    }
  }

  void StopFlusher() {
    std::thread flusher;
    {
      MutexLock lock(mutex_);
      stopping_ = true;
      flusher.swap(flusher_);
    }
    changed_.NotifyOne();
    if (flusher.joinable()) flusher.join();
  }

  const RecordingWriterOptions options_;
  const std::unique_ptr<mcap::OutputFile> out_;

  Mutex mutex_;
  CondVar changed_;
  mcap::FileWriter file_ ABSL_GUARDED_BY(mutex_);
  std::map<std::string, Stream, std::less<>> streams_ ABSL_GUARDED_BY(mutex_);
  std::vector<Stream*> advanced_ ABSL_GUARDED_BY(mutex_);
  absl::Status fault_ ABSL_GUARDED_BY(mutex_);
  Instant due_ ABSL_GUARDED_BY(mutex_) = kNever;
  std::thread flusher_ ABSL_GUARDED_BY(mutex_);
  bool stopping_ ABSL_GUARDED_BY(mutex_) = false;
  bool closed_ ABSL_GUARDED_BY(mutex_) = false;
};

absl::StatusOr<RecordingWriter> RecordingWriter::Create(const std::string& path,
                                                        const RecordingWriterOptions& options) {
  if (options.chunk_bytes == 0 || options.chunk_bytes > mcap::kMaxWrittenChunkBytes) {
    return Invalid("the size of a chunk must be from 1 byte to 64 MiB");
  }
  if (options.flush_period < absl::ZeroDuration()) {
    return Invalid("the flush period cannot be negative");
  }
  DQUOB_ASSIGN_OR_RETURN(auto out, mcap::OutputFile::Create(path, options.overwrite));
  auto impl = std::make_unique<Impl>(std::move(out), options);
  DQUOB_RETURN_IF_ERROR(impl->Start());
  return RecordingWriter(std::move(impl));
}

RecordingWriter::RecordingWriter(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}
RecordingWriter::RecordingWriter(RecordingWriter&&) noexcept = default;
RecordingWriter& RecordingWriter::operator=(RecordingWriter&&) noexcept = default;
RecordingWriter::~RecordingWriter() = default;

absl::Status RecordingWriter::AddTopic(const Topic& topic) { return impl_->AddTopic(topic); }

absl::Status RecordingWriter::Write(std::string_view topic, const Item& item) {
  return impl_->Write(topic, item);
}

absl::Status RecordingWriter::Flush() { return impl_->Flush(); }
absl::Status RecordingWriter::Close() { return impl_->Close(); }

}  // namespace dquob
