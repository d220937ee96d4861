#ifndef DQUOB_CLI_IO_FEED_H_
#define DQUOB_CLI_IO_FEED_H_

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "cli/io/input.h"
#include "cli/options/command.h"
#include "cli/options/pacer.h"
#include "dquob/node.h"
#include "dquob/publisher.h"

namespace dquob::cli {

// All of a command's inputs, published in order of time. An interrupt cancels any of its calls.
class Feed {
 public:
  // An error from either stops the feed.
  struct Hooks {
    std::function<absl::Status()> after_event;
    // Called several times a second, whether or not there are events.
    std::function<absl::Status()> on_tick;
    // Lets one `after_event` serve a run of small events, where that cannot change the results. The
    // node must have no workers, and queues with room for a run.
    bool allows_runs = false;
  };

  // Checks the command line and loads the schemas that it names, but reads no input.
  static absl::StatusOr<std::unique_ptr<Feed>> Create(const Arguments& arguments);

  // Opens each input and gives it a channel; see Input::Advertise.
  absl::Status Advertise(Node& node, const ChannelOptions& options);

  // Lets the inputs of these names win ties, so that a standing request is in force for the events
  // of its own time.
  void PutFirst(const std::vector<std::string>& channels);

  // Merges the inputs by time; on any other tie, the one named first goes first. A file's channel
  // ends when the file does, so that a join keeps no rows on its account.
  absl::Status PublishInOrder(Hooks hooks);
  // Likewise, but a live input that has no time to merge by is published as it arrives, beside the
  // others.
  absl::Status PublishAsReady();

  // Ends every channel with `status`.
  absl::Status Close(const absl::Status& status);

  // Whether a recording has proved to be cut short or damaged.
  bool damaged() const;

  std::vector<std::string> ChannelNames() const;

  // A query's `error`, with the reason why any column that it names was read as text.
  absl::Status Annotated(const absl::Status& error) const;

 private:
  struct Extent {
    uint64_t done = 0;
    uint64_t total = 0;
  };

  explicit Feed(const Pacer::Options& pace) : pace_(pace) {}

  bool OnProgress(size_t input, uint64_t done, std::optional<uint64_t> total);
  absl::Status Tick();
  absl::Status Pause(absl::Duration duration);
  absl::Status Merge(std::span<Input* const> inputs);
  absl::Status PublishInRuns(Input& input);

  const Pacer::Options pace_;
  std::vector<Input> inputs_;
  std::vector<Extent> extents_;  // For each input.
  std::set<const Input*> standing_;
  std::string_view activity_;  // What the progress bar calls a pass over one input.
  Hooks hooks_;
  absl::Status tick_error_;
  std::atomic<bool> abandoned_ = false;
};

}  // namespace dquob::cli

#endif  // DQUOB_CLI_IO_FEED_H_
