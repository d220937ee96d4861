// How a copy follows its readers. Asking for its segments, and reading them, is in mirror_legs.cc.
#include "quoblet/client/channel_copy.h"

#include <algorithm>
#include <utility>

#include "base/status.h"
#include "quoblet/api/core.h"

namespace dquob {

ChannelCopy::ChannelCopy(Core& core, std::shared_ptr<Upstream> upstream,
                         std::shared_ptr<const FeedSpec> spec, std::shared_ptr<Channel> channel,
                         Options options)
    : Feed(std::move(spec), std::move(channel)),
      core_(core),
      upstream_(std::move(upstream)),
      options_(options) {
  options_.narrows &= core.optimisations().push_back;
}

ChannelCopy::~ChannelCopy() { Stop(std::nullopt); }

std::weak_ptr<ChannelCopy> ChannelCopy::Weak() {
  return std::static_pointer_cast<ChannelCopy>(shared_from_this());
}

bool ChannelCopy::Brings(const Need& need) const {
  return IsFetched() && demand_.Union().Covers(Portion::Of(need));
}

void ChannelCopy::WantProgress() {
  progress_ = true;
  for (const Segment& segment : segments_) {
    if (segment.stream != nullptr) segment.stream->WantProgress();
  }
}

std::shared_ptr<void> ChannelCopy::Demand(const Need& need, StreamBatch& batch) {
  if (channel()->ended()) return nullptr;
  if (segments_.empty()) {
    channel()->ForgetRetained();  // The new stream brings what is retained now.
    segments_.emplace_back();
    untouched_ = true;
  }
  batch.Await([self = Weak()](StreamBatch& sent, Instant deadline, const Done<>& done) {
    if (self.expired()) return done(absl::CancelledError("unsubscribed"));
    self.lock()->Await(sent, deadline, done);
  });
  const Portion portion = options_.narrows ? Portion::Of(need) : Portion();
  demand_.Add(portion);
  newcomers_.push_back(portion);
  const bool is_asked = !segments_.empty() && segments_.back().stream != nullptr;
  if (is_asked && !segments_.back().portion.Covers(portion)) PlanSegment();
  return {this, [self = Weak(), portion](void* /*copy*/) {
            if (const std::shared_ptr<ChannelCopy> copy = self.lock()) copy->Release(portion);
          }};
}

void ChannelCopy::Release(const Portion& portion) {
  demand_.Remove(portion);
  may_narrow_ = true;
  PostReview();
}

ChannelCopy::Segment& ChannelCopy::PlanSegment() {
  if (segments_.back().stream != nullptr) segments_.emplace_back();
  PostReview();
  return segments_.back();
}

void ChannelCopy::Rewire(Channel::Taps remove, Channel::Taps add) {
  if (add.empty()) {
    // A blocking reader that has left must not hold up the stream.
    for (const std::shared_ptr<Tap>& tap : remove) Remove(tap);
    return;
  }
  const bool joins = !newcomers_.empty() && !segments_.empty() && channel()->retains() &&
                     std::ranges::any_of(add, &Tap::takes_retained);
  const bool hears_from_the_start = untouched_ && segments_.size() == 1;
  if (joins && !hears_from_the_start && !segments_.back().keeps_retained) {
    Segment& segment = PlanSegment();
    for (const Portion& portion : newcomers_) segment.joiners.Add(portion);
  }
  if (segments_.size() > 1) return segments_.back().taps.Rewire(remove, add);
  channel()->Rewire(remove, add);
}

void ChannelCopy::Remove(const std::shared_ptr<Tap>& tap) {
  channel()->Detach(tap);
  for (Segment& segment : segments_) {
    for (const std::shared_ptr<Tap>& replaced : segment.taps.Withdraw(tap, *channel()))
      Remove(replaced);
  }
}

void ChannelCopy::SetMode(const std::shared_ptr<Tap>& tap, TapMode mode) {
  if (segments_.size() <= 1) return channel()->SetMode(*tap, mode);
  segments_.back().taps.Then([channel = channel(), tap, mode] { channel->SetMode(*tap, mode); });
}

void ChannelCopy::Await(StreamBatch& batch, Instant deadline, const Done<>& done) {
  newcomers_.clear();
  if (segments_.empty()) return done(absl::OkStatus());
  if (segments_.front().stream == nullptr) return done(AskFirst(batch));
  if (segments_.size() == 1) {
    batch.Need(segments_.front().stream);
    return done(absl::OkStatus());
  }
  const auto verdict = segments_.back().verdict;
  core_.waits().Until([verdict] { return verdict->has_value(); }, ReplyDeadline(deadline),
                      [verdict, done, upstream = upstream_->connection().endpoint()](bool) {
                        done(verdict->value_or(absl::DeadlineExceededError(
                            Cat("the node at ", upstream, " has not answered"))));
                      });
}

void ChannelCopy::PostReview() {
  if (!std::exchange(review_is_posted_, true))
    core_.loop().Post(IfAlive(Weak(), &ChannelCopy::Review));
}

void ChannelCopy::Review() {
  review_is_posted_ = false;
  if (!IsFetched()) return Stop(std::nullopt);
  while (!segments_.empty() && segments_.front().end && MoveOn()) continue;
  if (segments_.empty()) return;
  // Narrowing can wait until the copy has caught up, and by then more readers may have left.
  const bool is_current = Offered() != nullptr && Offered()->run == spec()->run;
  if (segments_.size() == 1 && *segments_.front().verdict && std::exchange(may_narrow_, false) &&
      is_current && options_.narrows && !demand_.Union().Covers(segments_.front().portion)) {
    segments_.emplace_back();
  }
  AskNext();
}

}  // namespace dquob
