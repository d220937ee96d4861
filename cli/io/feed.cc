#include "cli/io/feed.h"

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <thread>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "base/names.h"
#include "base/status.h"
#include "cli/io/console.h"
#include "cli/io/input.h"
#include "cli/io/interrupt.h"
#include "cli/options/command.h"
#include "cli/options/input_options.h"
#include "cli/options/pacer.h"
#include "dquob/node.h"
#include "dquob/publisher.h"

namespace dquob::cli {
namespace {

constexpr absl::Duration kTickPeriod = absl::Milliseconds(100);

absl::Duration SteadyNow() {
  return absl::FromChrono(std::chrono::steady_clock::now().time_since_epoch());
}

absl::Status SpeedNeedsTime(std::string_view input) {
  return Invalid("--speed follows the events' own time: give --time ", input, "=EXPR");
}

}  // namespace

absl::StatusOr<std::unique_ptr<Feed>> Feed::Create(const Arguments& arguments) {
  DQUOB_ASSIGN_OR_RETURN(const Pacer::Options pace, ReadPace(arguments));
  DQUOB_ASSIGN_OR_RETURN(std::vector<InputOptions> inputs, ReadInputOptions(arguments));
  std::unique_ptr<Feed> feed(new Feed(pace));
  feed->extents_.resize(inputs.size());
  for (InputOptions& input : inputs) {
    if (pace.speed && input.time.empty() && !input.recording && !input.netcdf) {
      return SpeedNeedsTime(input.name);
    }
    input.read.on_warning = Warn;
    input.read.on_read = [self = feed.get(), index = feed->inputs_.size()](
                             uint64_t done, std::optional<uint64_t> total) {
      return self->OnProgress(index, done, total);
    };
    feed->inputs_.emplace_back(std::move(input));
  }
  return feed;
}

std::vector<std::string> Feed::ChannelNames() const {
  std::vector<std::string> names;
  names.reserve(inputs_.size());
  for (const Input& input : inputs_) names.push_back(input.name());
  return names;
}

absl::Status Feed::Advertise(Node& node, const ChannelOptions& options) {
  // Files go first, so that their faults show without waiting for a pipe to deliver.
  for (const bool live : {false, true}) {
    for (Input& input : inputs_) {
      if (input.live() != live) continue;
      activity_ = "inferring the schema of ";
      DQUOB_RETURN_IF_ERROR(input.Open());
      if (pace_.speed && !input.timed()) return SpeedNeedsTime(input.name());
      activity_ = "measuring the disorder of ";
      DQUOB_RETURN_IF_ERROR(input.MeasureDisorder());
      DQUOB_RETURN_IF_ERROR(input.Advertise(node, options));
    }
  }
  activity_ = {};
  for (Extent& extent : extents_) extent.done = 0;
  ClearProgress();
  return absl::OkStatus();
}

void Feed::PutFirst(const std::vector<std::string>& channels) {
  std::vector<std::string> names;
  names.reserve(inputs_.size());
  for (const Input& input : inputs_) names.push_back(input.name());
  for (const std::string& channel : channels) {
    if (const std::optional<size_t> at = FindName(channel, names)) standing_.insert(&inputs_[*at]);
  }
}

bool Feed::OnProgress(size_t input, uint64_t done, std::optional<uint64_t> total) {
  // Only live inputs get threads of their own, so the extents need no lock.
  if (total && !inputs_[input].live()) {
    extents_[input] = {done, *total};
    if (activity_.empty()) {
      Extent sum;
      for (const Extent& extent : extents_)
        sum = {sum.done + extent.done, sum.total + extent.total};
      ShowProgress("reading", sum.done, sum.total);
    } else {
      ShowProgress(Cat(activity_, inputs_[input].name()), done, *total);
    }
  }
  return Tick().ok();
}

absl::Status Feed::Tick() {
  if (abandoned_) return absl::CancelledError("another input failed");
  if (hooks_.on_tick) tick_error_.Update(hooks_.on_tick());
  DQUOB_RETURN_IF_ERROR(tick_error_);
  return CheckInterrupt();
}

absl::Status Feed::Pause(absl::Duration duration) {
  for (const absl::Duration end = SteadyNow() + duration; duration > absl::ZeroDuration();
       duration = end - SteadyNow()) {
    DQUOB_RETURN_IF_ERROR(Tick());
    DQUOB_RETURN_IF_ERROR(Sleep(std::min(duration, kTickPeriod)));
  }
  return absl::OkStatus();
}

absl::Status Feed::Merge(std::span<Input* const> inputs) {
  struct Head {
    Input* input;
    int64_t time;
  };
  const bool needs_time = inputs.size() > 1 || pace_.speed;
  std::vector<Head> heads;
  for (Input* input : inputs) {
    DQUOB_ASSIGN_OR_RETURN(const bool more, input->Advance());
    if (more) heads.push_back({input, input->Time()});
  }
  std::ranges::stable_partition(heads,
                                [&](const Head& head) { return standing_.contains(head.input); });
  Pacer pacer(pace_);
  while (!heads.empty()) {
    const auto head = std::ranges::min_element(heads, {}, &Head::time);
    if (pacer.paces()) DQUOB_RETURN_IF_ERROR(Pause(pacer.Delay(head->time, SteadyNow())));
    DQUOB_RETURN_IF_ERROR(head->input->Publish());
    if (hooks_.after_event) DQUOB_RETURN_IF_ERROR(hooks_.after_event());
    DQUOB_ASSIGN_OR_RETURN(const bool more, head->input->Advance());
    if (!more) {
      const bool others_go_on = heads.size() > 1 || inputs.size() < inputs_.size();
      if (others_go_on && !head->input->live()) {
        DQUOB_RETURN_IF_ERROR(head->input->Close(absl::OkStatus()));
      }
      heads.erase(head);
    } else if (needs_time) {
      head->time = head->input->Time();
    }
  }
  // Ctrl-C also ends the program at the other end of a pipe, which looks like the end of the input.
  return CheckInterrupt();
}

absl::Status Feed::PublishInRuns(Input& input) {
  constexpr size_t kRunEvents = 64;
  constexpr size_t kLargestInRun = size_t{2} << 10;
  size_t postponed = 0;
  const auto end_run = [&] {
    postponed = 0;
    return hooks_.after_event();
  };
  while (true) {
    const absl::StatusOr<bool> more = input.Advance();
    const bool joins = more.value_or(false) && input.record_bytes() <= kLargestInRun;
    // The results of the earlier rows come before any error, and may be all that is wanted.
    if (!joins && postponed > 0) DQUOB_RETURN_IF_ERROR(end_run());
    if (!more.ok()) return more.status();
    if (!*more) return CheckInterrupt();
    const absl::Status status = input.Publish(/*postponed=*/joins);
    if (!status.ok() || !joins || ++postponed == kRunEvents) DQUOB_RETURN_IF_ERROR(end_run());
    DQUOB_RETURN_IF_ERROR(status);
  }
}

absl::Status Feed::PublishInOrder(Hooks hooks) {
  hooks_ = std::move(hooks);
  std::vector<Input*> all;
  for (Input& input : inputs_) all.push_back(&input);
  const bool in_runs =
      hooks_.allows_runs && all.size() == 1 && !Pacer(pace_).paces() && all[0]->may_postpone();
  const absl::Status status = in_runs ? PublishInRuns(*all[0]) : Merge(all);
  // A reader knows only that it was told to stop, and not why.
  return tick_error_.ok() ? status : tick_error_;
}

absl::Status Feed::PublishAsReady() {
  std::vector<std::vector<Input*>> lanes(1);
  for (Input& input : inputs_) {
    const bool apart = input.live() && !input.timed() && inputs_.size() > 1;
    (apart ? lanes.emplace_back() : lanes.front()).push_back(&input);
  }
  absl::Status first_error;
  const auto publish = [&](const std::vector<Input*>& lane) {
    absl::Status status = Merge(lane);
    if (!status.ok() && !abandoned_.exchange(true)) first_error = std::move(status);
  };
  std::vector<std::thread> threads;
  for (size_t i = 1; i < lanes.size(); ++i) threads.emplace_back(publish, lanes[i]);
  publish(lanes.front());
  for (std::thread& thread : threads) thread.join();
  ClearProgress();
  return first_error;
}

absl::Status Feed::Close(const absl::Status& status) {
  absl::Status first_error;
  for (Input& input : inputs_) first_error.Update(input.Close(status));
  return first_error;
}

bool Feed::damaged() const { return std::ranges::any_of(inputs_, &Input::damaged); }

absl::Status Feed::Annotated(const absl::Status& error) const {
  std::string message(error.message());
  for (const Input& input : inputs_) message += input.NotesOn(ToStd(error.message()));
  return {error.code(), message};
}

}  // namespace dquob::cli
