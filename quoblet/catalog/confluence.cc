#include "quoblet/catalog/confluence.h"

#include <utility>

#include "base/status.h"
#include "channels/late_join.h"
#include "quoblet/catalog/feed.h"

namespace dquob {

// It holds nothing, and counts as full while the channel is.
class Confluence::Branch final : public Sink, public std::enable_shared_from_this<Branch> {
 public:
  Branch(std::shared_ptr<Confluence> owner, uint64_t id, std::string origin, Gate gate)
      : Sink({owner->blocks_ ? Overflow::kBlock : Overflow::kDrop, 1}),
        owner_(std::move(owner)),
        id_(id),
        origin_(std::move(origin)),
        gate_(std::move(gate)) {}

  void PutEvent(Offer& event) override {
    if (gate_ && !gate_(event.envelope)) return;
    // The channel may mark the event late, and the stream's other taps must not see that.
    const Envelope envelope = event.envelope;
    owner_->has_items_ = true;
    const bool has_room = owner_->channel_->Forward(event);
    event.envelope = envelope;
    if (!has_room) Stall();
  }

  void PutMark(const Item& mark) override {
    if (!owner_->OnMark(id_, origin_, mark)) Stall();
  }

  void Seal() override { owner_->OnSealed(); }
  QueueLevel level() const override { return {}; }

 private:
  void Stall() {
    if (!is_stalled_) is_stalled_ = !ChannelHasRoom();
    Filled(is_stalled_ ? 1 : 0);
  }

  // Room is announced from the loop, since the stream's channel may be locked when it comes.
  bool ChannelHasRoom() {
    const auto retry = IfAlive(weak_from_this(), [](Branch& self) {
      self.is_stalled_ = !self.ChannelHasRoom();
      if (self.is_stalled_) return;
      self.Emptied(0);
      self.AnnounceRoom();
    });
    return owner_->channel_->HasRoom([&loop = owner_->loop_, retry] { loop.Post(retry); });
  }

  const std::shared_ptr<Confluence> owner_;
  const uint64_t id_;
  const std::string origin_;
  const Gate gate_;
  bool is_stalled_ = false;
};

std::shared_ptr<Sink> Confluence::NewBranch(std::string origin, Gate gate) {
  flowing_.Set(++last_branch_, {});
  ++unsealed_;
  return std::make_shared<Branch>(shared_from_this(), last_branch_, std::move(origin),
                                  std::move(gate));
}

bool Confluence::OnMark(uint64_t branch, const std::string& origin, const Item& mark) {
  if (const End* end = mark.end()) return OnEnd(branch, origin, *end);
  if (const Progress* progress = mark.progress()) {
    if (flowing_.Has(branch)) flowing_.Set(branch, *progress);
    PassProgressOn();
    return true;
  }
  (AsLateJoin(mark) != nullptr ? joined_late_ : has_items_) = true;
  return channel_->Forward(mark);
}

bool Confluence::OnEnd(uint64_t branch, const std::string& origin, const End& end) {
  if (!flowing_.Erase(branch)) return true;
  if (flowing_.empty() || (!end.status.ok() && !IsLoss(end.status))) return channel_->Forward(end);
  const bool has_room =
      end.status.ok() || channel_->Forward(Gap{.reason = Gap::Reason::kProducerLost,
                                               .detail = Cat(origin, ": ", end.status.message())});
  PassProgressOn();
  return has_room;
}

void Confluence::PassProgressOn() {
  const Progress least = flowing_.least();
  if (least != Progress()) channel_->Forward(least);
}

// A branch that is sealed before its end stays in `flowing_`: what it had yet to give goes to the
// tap that took its place, so this channel must neither advance past it nor end.
void Confluence::OnSealed() {
  if (--unsealed_ == 0 && on_all_sealed_) std::exchange(on_all_sealed_, nullptr)();
}

}  // namespace dquob
