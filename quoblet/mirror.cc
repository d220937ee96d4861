// How a mirror follows its readers. Asking for its legs, and reading them, is in mirror_legs.cc.
#include "quoblet/mirror.h"

#include <algorithm>
#include <utility>

#include "quoblet/core.h"
#include "schemas/status.h"

namespace dquob {

Mirror::Mirror(Core& core, std::shared_ptr<Upstream> upstream, std::shared_ptr<const FeedSpec> spec,
               std::shared_ptr<Channel> channel, Options options)
    : Feed(std::move(spec), std::move(channel)),
      core_(core),
      upstream_(std::move(upstream)),
      options_(options) {
  options_.narrows &= core.optimisations().push_back;
}

Mirror::~Mirror() { Stop(std::nullopt); }

std::weak_ptr<Mirror> Mirror::Weak() {
  return std::static_pointer_cast<Mirror>(shared_from_this());
}

bool Mirror::Brings(const Need& need) const {
  return IsFetched() && demand_.Union().Covers(Portion::Of(need));
}

void Mirror::WantProgress() {
  progress_ = true;
  for (const Leg& leg : legs_) {
    if (leg.stream != nullptr) leg.stream->WantProgress();
  }
}

std::shared_ptr<void> Mirror::Demand(const Need& need, StreamBatch& batch) {
  if (channel()->ended()) return nullptr;
  if (legs_.empty()) {
    channel()->ForgetRetained();  // The new stream brings what is retained now.
    legs_.emplace_back();
    untouched_ = true;
  }
  batch.Await([self = Weak()](StreamBatch& sent, Instant deadline, const Done<>& done) {
    if (self.expired()) return done(absl::CancelledError("unsubscribed"));
    self.lock()->Await(sent, deadline, done);
  });
  const Portion portion = options_.narrows ? Portion::Of(need) : Portion();
  demand_.Add(portion);
  newcomers_.push_back(portion);
  const bool is_asked = !legs_.empty() && legs_.back().stream != nullptr;
  if (is_asked && !legs_.back().portion.Covers(portion)) PlanLeg();
  return {this, [self = Weak(), portion](void* /*mirror*/) {
            if (const std::shared_ptr<Mirror> mirror = self.lock()) mirror->Release(portion);
          }};
}

void Mirror::Release(const Portion& portion) {
  demand_.Remove(portion);
  may_narrow_ = true;
  PostReview();
}

Mirror::Leg& Mirror::PlanLeg() {
  if (legs_.back().stream != nullptr) legs_.emplace_back();
  PostReview();
  return legs_.back();
}

void Mirror::Rewire(Channel::Taps remove, Channel::Taps add) {
  if (add.empty()) {
    // A blocking reader that has left must not hold up the stream.
    for (const std::shared_ptr<Tap>& tap : remove) Remove(tap);
    return;
  }
  const bool joins = !newcomers_.empty() && !legs_.empty() && channel()->retains() &&
                     std::ranges::any_of(add, &Tap::takes_retained);
  const bool hears_from_the_start = untouched_ && legs_.size() == 1;
  if (joins && !hears_from_the_start && !legs_.back().keeps_retained) {
    Leg& leg = PlanLeg();
    for (const Portion& portion : newcomers_) leg.joiners.Add(portion);
  }
  if (legs_.size() > 1) return legs_.back().taps.Rewire(remove, add);
  channel()->Rewire(remove, add);
}

void Mirror::Remove(const std::shared_ptr<Tap>& tap) {
  channel()->Detach(tap);
  for (Leg& leg : legs_) {
    for (const std::shared_ptr<Tap>& replaced : leg.taps.Withdraw(tap, *channel()))
      Remove(replaced);
  }
}

void Mirror::SetMode(const std::shared_ptr<Tap>& tap, TapMode mode) {
  if (legs_.size() <= 1) return channel()->SetMode(*tap, mode);
  legs_.back().taps.Then([channel = channel(), tap, mode] { channel->SetMode(*tap, mode); });
}

void Mirror::Await(StreamBatch& batch, Instant deadline, const Done<>& done) {
  newcomers_.clear();
  if (legs_.empty()) return done(absl::OkStatus());
  if (legs_.front().stream == nullptr) return done(AskFirst(batch));
  if (legs_.size() == 1) {
    batch.Need(legs_.front().stream);
    return done(absl::OkStatus());
  }
  const auto verdict = legs_.back().verdict;
  core_.waits().Until([verdict] { return verdict->has_value(); }, ReplyDeadline(deadline),
                      [verdict, done, upstream = upstream_->connection().endpoint()](bool) {
                        done(verdict->value_or(absl::DeadlineExceededError(
                            Cat("the node at ", upstream, " has not answered"))));
                      });
}

void Mirror::PostReview() {
  if (!std::exchange(review_is_posted_, true)) core_.loop().Post(IfAlive(Weak(), &Mirror::Review));
}

void Mirror::Review() {
  review_is_posted_ = false;
  if (!IsFetched()) return Stop(std::nullopt);
  while (!legs_.empty() && legs_.front().end && MoveOn()) continue;
  if (legs_.empty()) return;
  // Narrowing can wait until the copy has caught up, and by then more readers may have left.
  const bool is_current = Offered() != nullptr && Offered()->run == spec()->run;
  if (legs_.size() == 1 && *legs_.front().verdict && std::exchange(may_narrow_, false) &&
      is_current && options_.narrows && !demand_.Union().Covers(legs_.front().portion)) {
    legs_.emplace_back();
  }
  AskNext();
}

}  // namespace dquob
