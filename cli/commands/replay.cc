#include "dquob/replay.h"

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/status.h"
#include "cli/commands/commands.h"
#include "cli/commands/publishing.h"
#include "cli/commands/running_node.h"
#include "cli/io/console.h"
#include "cli/io/interrupt.h"
#include "cli/options/command.h"
#include "cli/options/options.h"
#include "cli/options/pacer.h"
#include "cli/options/recording_options.h"
#include "cli/options/stored_options.h"
#include "cli/options/values.h"
#include "dquob/recording.h"

namespace dquob::cli {
namespace {

absl::StatusOr<RecordingReader> OpenRecording(const Arguments& arguments) {
  if (arguments.words.empty()) return Invalid("a recording is needed: give FILE.mcap");
  DQUOB_RETURN_IF_ERROR(CheckWordCount(arguments, 1));
  DQUOB_ASSIGN_OR_RETURN(RecordingReaderOptions options, ReadRecordingOptions(arguments));
  DQUOB_RETURN_IF_ERROR(Read(arguments, "--lateness", ParseDuration, options.lateness));
  options.topics = arguments.All("--topic");
  options.on_warning = Warn;
  options.on_read = ShowReading;
  return RecordingReader::Open(arguments.words[0], options);
}

absl::Status Play(Replay& replay, Node& node, uint64_t wait) {
  ClearProgress();
  for (const absl::Status& reason : replay.skipped()) Warn(ToStd(reason.message()));
  DQUOB_RETURN_IF_ERROR(AwaitSubscribers(node, wait));
  return replay.Run();
}

absl::StatusOr<ExitCode> ReplayFile(const Arguments& arguments) {
  // The node may not start until a long file has been scanned.
  if (arguments.Has("--allow")) OutliveHangUps();
  DQUOB_ASSIGN_OR_RETURN(const Pacer::Options pace, ReadPace(arguments));
  DQUOB_ASSIGN_OR_RETURN(Publishing publishing, ReadPublishing(arguments));
  publishing.channel.retain = arguments.Has("--retain");
  DQUOB_ASSIGN_OR_RETURN(RecordingReader reader, OpenRecording(arguments));
  for (const Topic& topic : reader.topics()) publishing.node.upcoming.push_back(topic.name);

  DQUOB_ASSIGN_OR_RETURN(const auto running, RunningNode::Start(publishing.node, arguments));
  DQUOB_ASSIGN_OR_RETURN(
      Replay replay,
      Replay::Create(running->node(), std::move(reader),
                     {.speed = pace.speed, .rate = pace.rate, .channel = publishing.channel}));
  absl::Status status = Play(replay, running->node(), publishing.wait);
  ClearProgress();
  status.Update(running->node().Drain());
  status.Update(CheckInterrupt());
  if (!status.ok()) return status;
  return replay.reader().damaged() ? ExitCode::kIncomplete : ExitCode::kComplete;
}

}  // namespace

Command ReplayCommand() {
  OptionGroup reading = {
      "Reading",
      {{"--topic", "NAME", "Replay this topic (default: all that can be read)", /*repeats=*/true},
       {"--lateness", "DURATION",
        "The disorder to allow in another program's recording (default: what a regular file "
        "needs, else 0)"}}};
  for (Option& option : TimeRangeOptions()) reading.options.push_back(std::move(option));
  OptionGroup publishing = PublishingGroup();
  publishing.options.push_back(
      {"--retain", "", "Keep each topic's latest event for subscribers that join late"});
  return {
      .name = "replay",
      .summary = "Publish the topics of an MCAP file as channels",
      .usage = {"FILE.mcap --listen EP [--wait N] [OPTION...]", "FILE.mcap --to EP [OPTION...]"},
      .details =
          "It behaves like pub. Events keep their timestamps and steps, topics are merged by time, "
          "and gaps and ends come as they were recorded. A topic that is not FlatBuffers is named "
          "and left out. If the file is cut short or damaged, subscribers get a gap, and the exit "
          "code is 3.",
      .examples = R"(dquob replay air.mcap --listen tcp://127.0.0.1:7400
dquob replay drive.mcap --topic imu --since 2024-05-01T12:00 --speed 1 --listen ipc:///tmp/car)",
      .takes_words = true,
      .groups = {publishing, reading, PaceGroup(), StoreGroup(/*can_partition=*/true),
                 KeyGroup(Links::kBoth), NodeGroup(), MetricsGroup()},
      .run = ReplayFile,
  };
}

}  // namespace dquob::cli
