#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>

#include "dquob/node.h"
#include "dquob/recording.h"
#include "dquob/replay.h"
#include "python/native/bindings.h"
#include "python/native/handle.h"
#include "python/native/options.h"
#include "python/native/streams.h"

namespace dquob::python {
namespace {

// Each is for one thread at a time.
struct GuardedReader {
  RecordingReader reader;
  std::unique_ptr<std::mutex> busy = std::make_unique<std::mutex>();
};

struct GuardedReplay {
  Replay replay;
  std::unique_ptr<std::mutex> busy = std::make_unique<std::mutex>();
};

absl::Status InUse() { return absl::FailedPreconditionError("another thread is reading it"); }

// Opening a pipe waits for its other end.
template <typename T, typename Open>
Handle<T> OpenAside(Open open) {
  const auto held = std::make_shared<T>(T{AwaitAside(std::move(open))});
  return {held, held.get()};
}

Handle<RecordingWriter> OpenWriter(py::handle path, const py::dict& given) {
  return OpenAside<RecordingWriter>([path = FromPath(path), options = ToWriterOptions(given)] {
    return RecordingWriter::Create(path, options);
  });
}

void AddTopic(const Handle<RecordingWriter>& self, const Handle<Inbox>& source,
              const py::str& name) {
  const Topic topic = TopicOf(source.get().subscription, FromStr(name));
  self.Await([topic](RecordingWriter& writer) { return writer.AddTopic(topic); });
  source.get().tape = Tape{self.shared(), topic.name};
}

void FailTopic(const Handle<RecordingWriter>& self, const py::str& topic, const py::str& error) {
  self.Await([topic = FromStr(topic), error = FromStr(error)](RecordingWriter& writer) {
    return writer.Write(topic, End{absl::AbortedError(error)});
  });
}

Handle<GuardedReader> OpenReader(py::handle path, const py::dict& given) {
  return OpenAside<GuardedReader>([path = FromPath(path), options = ToReaderOptions(given)] {
    return RecordingReader::Open(path, options);
  });
}

// For each topic: its name, and its schema or the reason that it has none.
py::list ListTopics(const Handle<GuardedReader>& self) {
  py::list topics;
  for (const Topic& topic : self.get().reader.topics()) {
    topics.append(py::make_tuple(ToStr(topic.name),
                                 topic.problem.ok() ? py::cast(Schema(topic.schema))
                                                    : ToStr(std::string(topic.problem.message()))));
  }
  return topics;
}

// The position of a topic, and what FromItem gives; None at the end of the file.
py::object NextRecorded(const Handle<GuardedReader>& self) {
  GuardedReader& guarded = self.get();
  absl::StatusOr<std::optional<RecordedItem>> next = InUse();
  {
    const Unlocked unlocked;
    const std::unique_lock lock(*guarded.busy, std::try_to_lock);
    if (lock) next = guarded.reader.Next();
  }
  CheckInterrupt();
  OrRaise(next.status());
  if (!next->has_value()) return py::none();
  return py::make_tuple((*next)->topic, FromItem(std::move((*next)->item)));
}

Handle<GuardedReplay> CreateReplay(const Handle<Node>& node, py::handle path,
                                   const py::dict& given) {
  return node.Beside(GuardedReplay{
      node.Await([path = FromPath(path), reading = ToReaderOptions(given),
                  options = ToReplayOptions(given)](Node& host) -> absl::StatusOr<Replay> {
        absl::StatusOr<RecordingReader> reader = RecordingReader::Open(path, reading);
        if (!reader.ok()) return reader.status();
        return Replay::Create(host, *std::move(reader), options);
      })});
}

void RunReplay(const Handle<GuardedReplay>& self, py::handle timeout) {
  GuardedReplay& guarded = self.get();
  RefuseInCallback(self.node());
  const absl::Status status = InSlices(ToDuration(timeout), [&](absl::Duration slice) {
    const std::unique_lock lock(*guarded.busy, std::try_to_lock);
    return lock ? guarded.replay.Run(slice) : InUse();
  });
  CheckInterrupt();
  OrRaise(status);
}

py::list ListSkipped(const Handle<GuardedReplay>& self) {
  py::list reasons;
  for (const absl::Status& reason : self.get().replay.skipped()) {
    reasons.append(ToStr(std::string(reason.message())));
  }
  return reasons;
}

}  // namespace

void BindRecordings(py::module_& module) {
  using Writer = Handle<RecordingWriter>;
  py::class_<Writer>(module, "RecordingWriter")
      .def(py::init(&OpenWriter))
      .def("add_topic", AddTopic)
      .def("fail_topic", FailTopic)
      .def("flush", [](const Writer& self) { self.Await(std::mem_fn(&RecordingWriter::Flush)); })
      .def("close", [](const Writer& self) { self.Await(std::mem_fn(&RecordingWriter::Close)); });
  py::class_<Handle<GuardedReader>>(module, "RecordingReader")
      .def(py::init(&OpenReader))
      .def("topics", ListTopics)
      .def("next", NextRecorded);
  py::class_<Handle<GuardedReplay>>(module, "Replay")
      .def(py::init(&CreateReplay))
      .def("skipped", ListSkipped)
      .def("run", RunReplay);
}

}  // namespace dquob::python
