#include "dquob/replay.h"

#include <algorithm>
#include <cmath>
#include <thread>
#include <utility>

#include "base/clock.h"
#include "base/names.h"
#include "base/status.h"
#include "channels/pacer.h"
#include "quoblet/api/create_node.h"
#include "quoblet/api/node_root.h"
#include "quoblet/api/republisher.h"
#include "quoblet/catalog/directory.h"
#include "quoblet/subscriptions/standing_channels.h"
#include "schemas/formats/text/input.h"

namespace dquob {
namespace {

// How soon a replay that is waiting for its next event notices that the node has stopped.
constexpr Nanos kLongestNap = std::chrono::milliseconds(100);

absl::Status CheckPace(const ReplayOptions& options) {
  if (options.speed && options.rate) return Invalid("give a speed or a rate, not both");
  const double pace = options.speed.value_or(options.rate.value_or(1));
  if (std::isfinite(pace) && pace > 0) return absl::OkStatus();
  return Invalid("a speed or a rate must be a finite number above 0");
}

absl::Status CheckReplayable(const Topic& topic) {
  DQUOB_RETURN_IF_ERROR(topic.problem);
  return Prefixed(Cat("the topic ", reading::Shown(topic.name), " needs another name"),
                  CheckChannelName(topic.name));
}

}  // namespace

class Replay::Impl {
 public:
  Impl(std::shared_ptr<Env> own_env, RecordingReader recording, const ReplayOptions& options)
      : env(std::move(own_env)),
        reader(std::move(recording)),
        pacer_({.rate = options.rate, .speed = options.speed}) {}

  absl::Status Advertise(Node& node, const ChannelOptions& options) {
    std::string reasons;
    for (const Topic& topic : reader.topics()) {
      std::optional<Republisher>& channel = channels_.emplace_back();
      if (absl::Status problem = CheckReplayable(topic); !problem.ok()) {
        reasons += Cat("\n", problem.message());
        skipped.push_back(std::move(problem));
        continue;
      }
      DQUOB_ASSIGN_OR_RETURN(channel, Republisher::Open(node, topic.name, topic, options));
    }
    if (skipped.size() < channels_.size()) return absl::OkStatus();
    // If it is cut short, reading it is what says so.
    if (channels_.empty()) DQUOB_RETURN_IF_ERROR(reader.Next().status());
    return absl::FailedPreconditionError(Cat("the recording has no topic to replay", reasons));
  }

  absl::Status Run(Instant deadline) {
    if (!std::exchange(started_, true)) PutStandingTopicsFirst();
    while (!outcome_) {
      const absl::StatusOr<bool> more = Step(deadline);
      if (absl::IsDeadlineExceeded(more.status())) return more.status();
      if (!more.ok() || !*more) {
        outcome_ = more.status();
      } else if (deadline != kNever && env->Now() >= deadline) {
        return Unfinished();
      }
    }
    for (std::optional<Republisher>& channel : channels_) {
      if (!channel) continue;
      absl::Status closed = channel->Close(*outcome_, env->clock().Until(deadline));
      if (absl::IsDeadlineExceeded(closed)) return closed;
      outcome_->Update(closed);
      channel.reset();
    }
    return *outcome_;
  }

  const std::shared_ptr<Env> env;
  RecordingReader reader;
  std::vector<absl::Status> skipped;

 private:
  static absl::Status Unfinished() { return absl::DeadlineExceededError("the replay goes on"); }

  // So that a standing request is in force for the events of its own time.
  void PutStandingTopicsFirst() {
    const auto any =
        std::ranges::find_if(channels_, [](const auto& one) { return one.has_value(); });
    const absl::StatusOr<NodeStats> stats = (*any)->Stats();
    if (!stats.ok()) return;  // The node has stopped, which publishing reports.
    std::vector<std::string> names;
    for (const Topic& topic : reader.topics()) names.push_back(topic.name);
    for (const std::string& channel : StandingChannels(*stats)) {
      if (const std::optional<size_t> topic = FindName(channel, names)) reader.PutFirst(*topic);
    }
  }

  // Publishes one item. False at the end.
  absl::StatusOr<bool> Step(Instant deadline) {
    if (!next_) {
      DQUOB_ASSIGN_OR_RETURN(next_, reader.Next());
      if (!next_) return false;
      const Event* event = next_->item.event();
      if (event != nullptr && channels_[next_->topic] && pacer_.paces()) {
        const Instant now = env->Now();
        due_ = now + ToNanos(pacer_.Delay(event->envelope.time_ns,
                                          absl::FromChrono(now.time_since_epoch())));
      }
    }
    if (std::optional<Republisher>& channel = channels_[next_->topic]) {
      for (Instant now; pacer_.paces() && (now = env->Now()) < due_;) {
        if (now >= deadline) return Unfinished();
        DQUOB_RETURN_IF_ERROR(channel->CheckOpen());
        std::this_thread::sleep_for(std::min({due_, deadline, now + kLongestNap}) - now);
      }
      DQUOB_RETURN_IF_ERROR(channel->Publish(next_->item, env->clock().Until(deadline)));
    }
    next_.reset();
    return true;
  }

  Pacer pacer_;
  std::vector<std::optional<Republisher>> channels_;  // For each topic.
  std::optional<RecordedItem> next_;
  Instant due_;
  bool started_ = false;
  std::optional<absl::Status> outcome_;
};

absl::StatusOr<Replay> Replay::Create(Node& node, RecordingReader reader,
                                      const ReplayOptions& options) {
  DQUOB_RETURN_IF_ERROR(CheckPace(options));
  auto impl = std::make_unique<Impl>(RootOf(node).env, std::move(reader), options);
  DQUOB_RETURN_IF_ERROR(impl->Advertise(node, options.channel));
  return Replay(std::move(impl));
}

Replay::Replay(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}
Replay::Replay(Replay&&) noexcept = default;
Replay& Replay::operator=(Replay&&) noexcept = default;
Replay::~Replay() = default;

const std::vector<absl::Status>& Replay::skipped() const { return impl_->skipped; }
const RecordingReader& Replay::reader() const { return impl_->reader; }
absl::Status Replay::Run(absl::Duration timeout) {
  return impl_->Run(impl_->env->clock().After(timeout));
}

}  // namespace dquob
