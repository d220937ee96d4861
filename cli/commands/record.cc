#include <csignal>
#include <cstddef>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/status.h"
#include "cli/commands/commands.h"
#include "cli/commands/recorded_queries.h"
#include "cli/commands/running_node.h"
#include "cli/io/console.h"
#include "cli/io/interrupt.h"
#include "cli/io/results.h"
#include "cli/options/command.h"
#include "cli/options/options.h"
#include "cli/options/stored_options.h"
#include "cli/options/values.h"
#include "dquob/recording.h"
#include "dquob/replay.h"
#include "quoblet/api/handles.h"
#include "store/mcap/output_file.h"
#include "store/mcap/records.h"

namespace dquob::cli {
namespace {

constexpr Choice<bool> kCompressions[] = {{"zstd", true}, {"none", false}};

absl::StatusOr<RecordingWriterOptions> ReadWriterOptions(const Arguments& arguments,
                                                         const std::string& path) {
  RecordingWriterOptions options = {.overwrite = arguments.Has("--overwrite")};
  DQUOB_RETURN_IF_ERROR(Read(arguments, "--compression", kCompressions, options.compress));
  DQUOB_RETURN_IF_ERROR(Read(arguments, "--chunk-size", ParseSize, options.chunk_bytes));
  DQUOB_RETURN_IF_ERROR(Read(arguments, "--flush", ParseDuration, options.flush_period));
  if (options.chunk_bytes > mcap::kMaxWrittenChunkBytes) {
    return Invalid("--chunk-size: the limit is 64MiB");
  }
  if (path == "-" && OutputIsTerminal()) return Invalid("--out: a recording is not for a terminal");
  // The file is made only once the query is in place, but a producer starts at that moment too.
  const absl::Status status = mcap::OutputFile::Check(path, options.overwrite);
  if (absl::IsAlreadyExists(status)) {
    return absl::AlreadyExistsError(Cat(status.message(), "; give --overwrite to replace it"));
  }
  DQUOB_RETURN_IF_ERROR(status);
  return options;
}

// Copies subscriptions into a recording, each on a thread of its own.
class Taping {
 public:
  Taping(std::vector<Subscription>& subscriptions, RecordingWriter& writer, Results& results)
      : subscriptions_(subscriptions), writer_(writer), results_(results) {}

  // Until every stream has ended, --count is met, the file fails or a signal comes.
  absl::Status Run(const std::vector<RecordedQuery>& queries) {
    for (size_t i = 0; i < queries.size(); ++i) {
      DQUOB_RETURN_IF_ERROR(writer_.AddTopic(TopicOf(subscriptions_[i], queries[i].topic)));
    }
    if (results_.done()) Stop();
    std::vector<std::thread> threads;
    for (size_t i = 0; i < queries.size(); ++i) {
      threads.emplace_back([&, i] { Copy(subscriptions_[i], queries[i].topic); });
    }
    for (std::thread& thread : threads) thread.join();
    return status_;
  }

 private:
  void Stop() {
    for (Subscription& subscription : subscriptions_) subscription.Close();
  }

  void Copy(Subscription& subscription, const std::string& topic) {
    for (bool more = true; more;) {
      const absl::StatusOr<Item> item = subscription.Next();
      const std::lock_guard lock(mutex_);
      if (!item.ok() || results_.done()) {
        if (!absl::IsCancelled(item.status())) status_.Update(item.status());
        return;
      }
      const End* end = item->end();
      // After a signal the node's shutdown ends the stream, behind the events that have arrived.
      // That is no failure of the stream.
      if (end != nullptr && Interrupted()) return;
      more = end == nullptr;
      absl::Status written = writer_.Write(topic, *item);
      if (written.ok()) status_.Update(results_.Count(*item));
      if (!written.ok() || results_.done()) Stop();
      status_.Update(written);
    }
  }

  std::vector<Subscription>& subscriptions_;
  RecordingWriter& writer_;
  std::mutex mutex_;  // For the two below.
  Results& results_;
  absl::Status status_;
};

absl::Status Tape(const Arguments& arguments, const std::string& path,
                  const RecordingWriterOptions& writing, Results& results) {
  if (!arguments.Has("--from")) return Invalid("a node to subscribe to is needed: give --from EP");
  DQUOB_ASSIGN_OR_RETURN(const Query script, ReadQuery(arguments));
  DQUOB_ASSIGN_OR_RETURN(const auto queries, RecordedQueries(script, arguments.One("--topic")));
  std::vector<SubscribeCall> calls;
  for (const RecordedQuery& one : queries) {
    DQUOB_ASSIGN_OR_RETURN(SubscribeOptions options, ReadSubscribeOptions(arguments, one.query));
    DQUOB_RETURN_IF_ERROR(ReadRejoin(arguments, options));
    DQUOB_RETURN_IF_ERROR(ReadFollow(arguments, options));
    DQUOB_RETURN_IF_ERROR(ReadHistory(arguments, options));
    options.progress = true;
    calls.push_back({one.query.text, options});
  }
  DQUOB_ASSIGN_OR_RETURN(const NodeOptions node_options, ReadNodeOptions(arguments));

  DQUOB_ASSIGN_OR_RETURN(const auto running,
                         RunningNode::Start(node_options, arguments, results.counts()));
  DQUOB_ASSIGN_OR_RETURN(std::vector<Subscription> subscriptions,
                         SubscribeTogether(running->node(), calls));
  // A file that outgrows `ulimit -f` is then an error with a message, like a full disk.
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
  DQUOB_ASSIGN_OR_RETURN(RecordingWriter writer, RecordingWriter::Create(path, writing));
  Inform(Cat("recording to ", path, "; Ctrl-C ends it"));
  absl::Status status = Taping(subscriptions, writer, results).Run(queries);
  DQUOB_RETURN_IF_ERROR(writer.Close());
  return status;
}

absl::StatusOr<ExitCode> RecordToFile(const Arguments& arguments) {
  const std::string path = arguments.One("--out").value_or("");
  if (path.empty()) return Invalid("a file to record to is needed: give --out FILE.mcap");
  DQUOB_ASSIGN_OR_RETURN(const RecordingWriterOptions writing, ReadWriterOptions(arguments, path));
  DQUOB_ASSIGN_OR_RETURN(Results results, Results::Create(arguments));
  return results.Finish(Tape(arguments, path, writing, results));
}

}  // namespace

Command RecordCommand() {
  OptionGroup recording = {
      "Recording",
      {{"--out", "FILE", "The MCAP file to write, or - for standard output"},
       {"--overwrite", "", "Replace the file if it exists"},
       {"--topic", "NAME", "What to call the last statement's results"},
       {"--compression", "zstd|none", "How chunks are packed (default zstd)"},
       {"--chunk-size", "SIZE", "What a chunk holds before it is packed (default 1MiB)"},
       {"--flush", "DURATION", "The longest that an event waits for the disk (default 1s)"}}};
  for (const Option& option : OutputGroup().options) {
    if (option.name == "--count" || option.name == "--summary") recording.options.push_back(option);
  }
  OptionGroup subscribing = SubscribeGroup();
  subscribing.options.push_back(RejoinOption());
  subscribing.options.push_back(FollowOption());
  // A recording cannot be appended to, so there is no place to go on from.
  OptionGroup history = HistoryGroup();
  std::erase_if(history.options, [](const Option& option) { return option.name == "--durable"; });
  return {
      .name = "record",
      .summary = "Subscribe with a query and keep its results in an MCAP file",
      .usage = {"--from EP... (-e TEXT | -f FILE) --out FILE.mcap [OPTION...]"},
      .details =
          "Each statement that no other reads becomes a topic, named after its rule or view "
          "or its only channel, or else 'results'. Timestamps, steps, gaps and ends are kept. It "
          "stops at Ctrl-C or, without --follow, at the end of the streams. A recording that is "
          "cut short opens up to its last whole chunk.",
      .examples = R"(dquob record --from tcp://127.0.0.1:7400 -e 'SELECT * FROM air' --out air.mcap
dquob record --from ipc:///tmp/car -e 'SELECT * FROM imu; SELECT * FROM gps' --out drive.mcap)",
      .groups = {QueryGroup(), recording, subscribing, history, KeyGroup(Links::kConnects),
                 NodeGroup(), MetricsGroup()},
      .run = RecordToFile,
  };
}

}  // namespace dquob::cli
