// How a copy follows its readers. Its segments are asked for and read in channel_copy_streams.cc.
#include "quoblet/client/channel_copy.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "base/status.h"
#include "query/push/needs.h"

namespace dquob {
namespace {

void Extend(std::optional<Wait>& longest, Instant since, const std::vector<uint64_t>& had) {
  if (!longest) longest.emplace();
  longest->since = std::min(longest->since, since);
  for (const uint64_t run : had) {
    if (std::ranges::count(longest->had, run) == 0) longest->had.push_back(run);
  }
}

std::shared_ptr<std::vector<Item>> OnlyAGap(std::string detail) {
  return std::make_shared<std::vector<Item>>(
      1, Gap{.reason = Gap::Reason::kMissedStart, .detail = std::move(detail)});
}

}  // namespace

ChannelCopy::ChannelCopy(std::shared_ptr<Upstream> upstream, Waits& waits,
                         std::shared_ptr<const FeedSpec> spec, std::shared_ptr<Channel> channel,
                         const CopyOptions& options)
    : Feed(std::move(spec), std::move(channel)),
      upstream_(std::move(upstream)),
      network_(upstream_->network()),
      waits_(waits),
      options_(options) {}

ChannelCopy::~ChannelCopy() { Stop(std::nullopt); }

std::weak_ptr<ChannelCopy> ChannelCopy::Weak() {
  return std::static_pointer_cast<ChannelCopy>(shared_from_this());
}

bool ChannelCopy::Brings(const Need& need) const {
  if (!IsFetched()) return false;
  const Portion brought = demand_.Union();
  std::set<std::string> read = brought.columns;
  for (const Cut& cut : brought.cuts) read.insert(cut.columns.begin(), cut.columns.end());
  Portion wanted = Portion::Of(need);
  std::erase_if(wanted.cuts, [&](const Cut& cut) { return HasColumnsOf(read, cut); });
  return brought.Covers(wanted);
}

void ChannelCopy::WantProgress() {
  progress_ = true;
  for (const Segment& segment : segments_) {
    if (segment.stream != nullptr) segment.stream->WantProgress();
  }
}

void ChannelCopy::PutSeam(Seam seam, const Done<>& done) {
  // The other node may have closed the streams that the latest has replaced.
  for (const Segment& segment : std::views::reverse(segments_)) {
    if (segment.stream != nullptr) return segment.stream->PutSeam(seam, done);
  }
  done(ProducerGone(name()));
}

Instant ChannelCopy::IdleAt(Instant now) const {
  if (segments_.empty() || segments_.front().state() != State::kFlowing) return Feed::IdleAt(now);
  return segments_.front().stream->IdleAt();
}

std::shared_ptr<void> ChannelCopy::Demand(const Need& need, const Wait* wait, StreamBatch& batch) {
  if (channel()->ended()) return nullptr;
  if (segments_.empty()) {
    // The new stream says how things stand now.
    channel()->ForgetRetained();
    channel()->ForgetPast();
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
  if (wait != nullptr) {
    newcomers_had_.insert(newcomers_had_.end(), wait->had.begin(), wait->had.end());
    Segment& first = segments_.front();
    if (first.state() == State::kPlanned) Extend(first.wait, wait->since, wait->had);
    // The first segment may be replaying the run's start, which a reader that comes back has had.
    const bool replays = first.state() != State::kPlanned && first.replays;
    if (replays && std::ranges::count(wait->had, spec()->run) > 0) PlanSegment();
  }
  if (segments_.back().state() != State::kPlanned && !segments_.back().portion.Covers(portion))
    PlanSegment();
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
  if (segments_.back().state() != State::kPlanned) segments_.emplace_back();
  PostReview();
  return segments_.back();
}

// A reader is attached at the start of the last segment or, if that is flowing, at once. It is owed
// nothing if every producer that began before that point began before the reader's wait did.
bool ChannelCopy::MayOwe(Instant since) const {
  if (segments_.empty()) return true;
  const Segment& last = segments_.back();
  if (!last.knows_unseen) return true;
  if (since == kNever) return false;
  return since <= last.accepted_at || channel()->has_lasting_gaps() ||
         (segments_.size() == 1 && since <= channel()->latest_start());
}

void ChannelCopy::PrepareStart(TapStart& start) {
  // Only the origin knows when a producer began, so the channel here is never asked for more than
  // its LateJoin mark.
  const std::optional<Instant> since = start.since;
  if (since) start.since = kNever;
  if (since.value_or(kNever) != kNever && channel()->ended()) {
    start.fetched = OnlyAGap(Cat("'", name(), "' ended before its start could be asked for"));
  }
  if (newcomers_.empty() || segments_.empty()) return;

  std::optional<Wait>& asked = segments_.front().wait;
  if (since && segments_.front().state() == State::kPlanned) Extend(asked, *since, newcomers_had_);
  const bool hears_from_the_start = untouched_ && segments_.size() == 1;
  if (hears_from_the_start && (!since || (asked && asked->since <= *since))) return;
  const bool is_owed = since && MayOwe(*since);
  const bool lacks_retained =
      start.takes_retained && channel()->retains() && !segments_.back().keeps_retained;
  if (!is_owed && !lacks_retained) return;
  if (!lacks_retained && segments_.size() >= kMaxSegments &&
      segments_.back().state() != State::kPlanned) {
    if (since != kNever)
      start.fetched = OnlyAGap("a relay is too far behind to ask what was missed");
    return;
  }

  Segment& segment = PlanSegment();
  for (const Portion& portion : newcomers_) segment.joiners.Add(portion);
  segment.wants_retained |= lacks_retained;
  Extend(segment.wait, is_owed ? *since : kNever, newcomers_had_);
  if (!is_owed || since == kNever) return;
  // It stands until the catch-up is complete.
  if (segment.fetched == nullptr) segment.fetched = OnlyAGap(Cat("'", name(), "' has gone"));
  start.fetched = segment.fetched;
}

void ChannelCopy::Rewire(Channel::Taps remove, Channel::Taps add) {
  if (add.empty()) {
    // A blocking reader that has left must not hold up the stream.
    for (const std::shared_ptr<Tap>& tap : remove) Remove(tap);
    return;
  }
  for (const std::shared_ptr<Tap>& tap : add) PrepareStart(tap->start());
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
  newcomers_had_.clear();
  if (segments_.empty()) return done(absl::OkStatus());
  if (segments_.front().state() == State::kPlanned) return done(AskFirst(batch));
  if (segments_.size() == 1) {
    batch.Need(segments_.front().stream);
    return done(absl::OkStatus());
  }
  const auto verdict = segments_.back().verdict;
  waits_.Until([verdict] { return verdict->has_value(); }, upstream_->ReplyDeadline(deadline),
               [verdict, done, endpoint = upstream_->connection().endpoint()](bool) {
                 done(verdict->value_or(absl::UnavailableError(Cat("no answer from ", endpoint))));
               });
}

void ChannelCopy::PostReview() {
  if (!std::exchange(review_is_posted_, true))
    network_.loop.Post(IfAlive(Weak(), &ChannelCopy::Review));
}

void ChannelCopy::Review() {
  review_is_posted_ = false;
  if (!IsFetched()) return Stop(std::nullopt);
  while (!segments_.empty() && segments_.front().state() == State::kEnded && MoveOn()) continue;
  if (segments_.empty()) return;
  // Narrowing can wait until the copy has caught up, and by then more readers may have left.
  const Segment& first = segments_.front();
  if (segments_.size() == 1 && first.lifecycle.is_decided() && std::exchange(may_narrow_, false) &&
      IsOffered() && options_.narrows && !demand_.Union().Covers(first.portion)) {
    segments_.emplace_back();
  }
  AskNext();
}

}  // namespace dquob
