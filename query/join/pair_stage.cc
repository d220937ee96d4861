// ONE TO ONE takes pairs in order of distance. That gives the only stable matching in which each
// row prefers its nearer partners, so the stage finds it by Gale and Shapley's proposals, which the
// rows of both sides make.
//
// A row proposes to the best partner that holds no better offer, once the other side's progress
// shows that no better partner can come. It can do no better than that partner, which in turn can
// do no worse than it. So two rows that propose to each other are a pair whatever comes, and a row
// with nobody left to propose to has no pair.
//
// A row that might have preferred an evicted one is in doubt, and so is a row that proposes to one
// in doubt. It gives no result, and stays only to spread the doubt as far as it really goes.
#include <algorithm>
#include <cstdint>
#include <memory>
#include <new>
#include <optional>
#include <tuple>
#include <utility>

#include "query/expr/numbers.h"
#include "query/join/reach.h"
#include "query/join/stage.h"

namespace dquob::join {
namespace {

class PairStage final : public Stage {
 public:
  explicit PairStage(const Setting& setting)
      : Stage(setting, kExtras, kExtras), within_(plan_.index.high), reach_(work_.plan, Depth()) {}

  void AddLeft() override {
    const std::optional<Key> key = LeftKey();
    if (!key) return PassOnUnmatched();
    skews_.OfLeft(*key);
    Welcome(left_.Add(work_.tuple, &buckets_.Make(*key, left_window())));
  }

  void AddRight() override {
    const std::optional<Key> key = RightKey();
    if (!key) return;
    skews_.OfRight(*key);
    Welcome(right_.Add(work_.tuple, &buckets_.Make(*key, right_window())));
  }

  // The binder allows its inputs no window that rows leave.
  void Dismiss(Entry& entry) override {
    entry.store->Load(entry, work_.tuple);
    const size_t input = IsLeft(entry) ? FirstOnLeft() : plan_.input;
    Evict(entry, input, *work_.tuple[input]);
  }

  void Evict(Entry& entry, size_t input, const Row& row) override {
    Part(entry);
    if (IsLeft(entry) && entry.bucket != nullptr) {
      evicted_left_low_ = std::min<Wide>(evicted_left_low_, TimeOf(entry));
      evicted_left_high_ = std::max<Wide>(evicted_left_high_, TimeOf(entry));
    }
    if (IsLeft(entry)) {
      left_.Load(entry, work_.tuple);
      Omit(input);
      left_.Remove(entry);
    } else {
      Stage::Evict(entry, input, row);
    }
  }

  bool AwaitsProgress(Entry& entry) const override {
    return Store::ExpiryOf(entry) + within_ <
           std::min(right_reached_ + Unreported(plan_.index.right),
                    left_reached_ + UnreportedOnLeft(plan_.index.left));
  }

  // The proposals are made afresh.
  void Inherit(Stage& previous) override {
    Stage::Inherit(previous);
    const auto& before = dynamic_cast<PairStage&>(previous);
    arrivals_ = before.arrivals_;
    evicted_left_low_ = before.evicted_left_low_;
    evicted_left_high_ = before.evicted_left_high_;
  }

 private:
  // How a row likes a partner: by distance, then the partner's time, then its arrival.
  struct Rank {
    bool Beats(const Rank& other) const {
      if (distance != other.distance || time != other.time) {
        return std::tie(distance, time) < std::tie(other.distance, other.time);
      }
      return static_cast<int32_t>(arrival - other.arrival) < 0;  // The numbers wrap around.
    }

    int64_t distance = 0;
    int64_t time = 0;
    uint32_t arrival = 0;
  };
  // The note in each entry.
  struct Suit {
    Entry* courted = nullptr;   // Which holds its proposal.
    Entry* suitor = nullptr;    // Whose proposal it holds.
    std::optional<Rank> offer;  // The best that it has had.
  };

  // The first agenda has the rows that are yet to propose, by the progress that they wait for. The
  // second has those that are not in doubt, by their time.
  static constexpr size_t kTrusted = 1;
  static constexpr int64_t kAtOnce = Progress::kNone;
  static constexpr Extras kExtras{.agendas = 2, .note_bytes = sizeof(Suit)};

  static Suit& SuitOf(Entry& entry) { return *static_cast<Suit*>(entry.store->NoteOf(entry)); }
  static int64_t TimeOf(const Entry& entry) { return entry.in_bucket.value; }
  static bool InDoubt(const Entry& entry) { return entry.matched; }
  // Of `partner`, which is within the bound, in the eyes of `judge`.
  static Rank RankOf(const Entry& partner, const Entry& judge) {
    const int64_t distance =
        std::max(TimeOf(partner), TimeOf(judge)) - std::min(TimeOf(partner), TimeOf(judge));
    return {distance, TimeOf(partner), partner.cohort};
  }
  bool IsLeft(const Entry& entry) const { return entry.store == &left_; }
  // The progress that the entries of `store` wait for.
  Wide Awaited(const Store& store) const {
    return &store == &left_ ? right_reached_ : left_reached_;
  }
  const Ordered& PartnersOf(const Entry& entry) const {
    return IsLeft(entry) ? entry.bucket->right : entry.bucket->left;
  }
  Store& Opposite(const Store& store) { return &store == &left_ ? right_ : left_; }

  void Adopt(Entry& entry) override { Enrol(entry, kAtOnce); }

  static void Enrol(Entry& entry, int64_t first_turn) {
    new (entry.store->NoteOf(entry)) Suit;
    if (InDoubt(entry)) return;
    entry.store->Schedule(entry, first_turn);
    entry.store->Schedule(entry, Store::ExpiryOf(entry), kTrusted);
  }

  // Gives whether `entry` was waiting for longer than `when`.
  static bool Hasten(Entry& entry, int64_t when) {
    const Link& turn = entry.store->InAgenda(entry);
    if (turn.entry == nullptr || turn.value <= when) return false;
    entry.store->Schedule(entry, when);
    return true;
  }

  void Welcome(Entry& entry) {
    const int64_t time = TimeOf(entry);
    const Ordered& partners = PartnersOf(entry);
    // Nothing can beat a partner of the same time, so those need no progress.
    const Link* twin = partners.FirstAtLeast(time);
    entry.cohort = arrivals_++;
    Enrol(entry, twin != nullptr && twin->value == time ? kAtOnce : time);
    for (; twin != nullptr && twin->value == time; twin = twin->next) {
      if (Hasten(*twin->entry, kAtOnce) && plan_.condition.condition == nullptr) break;
    }
    // The earlier rows that have had a turn need not wait beyond this one.
    const Wide last = std::min(Wide{time} - 1, Awaited(Opposite(*entry.store)));
    for (const Link* link = partners.LastAtMost(last);
         link != nullptr && link->value >= time - within_; link = link->previous) {
      Hasten(*link->entry, time);
    }
    work_.unsettled |= Due(left_) != nullptr || Due(right_) != nullptr;
  }

  Entry* Due(const Store& store) const {
    const Link* first = store.agenda().first();
    return first != nullptr && first->value <= Awaited(store) ? first->entry : nullptr;
  }

  void Expire() override {
    right_reached_ = right_window().Reached(plan_.index.right);
    left_reached_ = std::max(left_reached_, frontier_[plan_.index.left.position()]);
    while (true) {
      // Earliest first, so that pairs are found, and leave, as the rows are gone through.
      Entry* left = Due(left_);
      Entry* right = Due(right_);
      const bool left_goes =
          right == nullptr ||
          (left != nullptr && left_.InAgenda(*left).value <= right_.InAgenda(*right).value);
      Entry* next = left_goes ? left : right;
      if (next == nullptr || !TakeTurn(*next)) break;
    }
    ForgetDoubts(left_);
    ForgetDoubts(right_);
  }

  // Gives false if a limit on work put it off.
  bool TakeTurn(Entry& entry) {
    Store& store = *entry.store;
    store.Load(entry, work_.tuple);
    if (entry.bucket == nullptr) {
      LeaveAlone(entry);
      return true;
    }
    const Wide time = TimeOf(entry);
    const bool is_early = time > Awaited(store);
    Entry* partner = BestFor(entry, is_early ? 0 : within_);
    if (!work_.MayTryPair()) return false;
    const Wide distance = partner != nullptr ? RankOf(*partner, entry).distance : within_;
    // A row to come loses a tie with the partner.
    int64_t certain_at = distance == 0 ? kAtOnce : expr::Saturate(time + distance);
    if (partner == nullptr) certain_at = expr::Saturate(is_early ? time : time + within_ + 1);
    if (certain_at > Awaited(store)) {
      store.Schedule(entry, certain_at);
    } else if (MayHaveLostPartner(entry, time - distance, time + distance)) {
      Doubt(entry);
    } else if (partner == nullptr) {
      LeaveAlone(entry);
    } else {
      Propose(entry, *partner);
    }
    return true;
  }

  // The best partner that would take the proposal of `entry`, which is in the workspace's tuple.
  Entry* BestFor(Entry& entry, Wide within) {
    const Ordered& partners = PartnersOf(entry);
    const Wide time = TimeOf(entry);
    const Link* after = partners.FirstAtLeast(time);
    const Link* before = after != nullptr ? after->previous : partners.last();
    while (true) {
      const Wide back = before != nullptr ? time - before->value : kUnbounded;
      const Wide ahead = after != nullptr ? after->value - time : kUnbounded;
      if (std::min(back, ahead) > within) return nullptr;
      const Link* link = after;
      if (back <= ahead) {
        const bool has_twin =
            before->previous != nullptr && before->previous->value == before->value;
        link = has_twin ? partners.FirstAtLeast(before->value) : before;
        before = link->previous;
      }
      for (const int64_t at = link->value; link != nullptr && link->value == at;
           link = link->next) {
        if (!work_.MayTryPair()) return nullptr;
        if (WouldTake(*link->entry, entry)) return link->entry;
      }
      if (back > ahead) after = link;
    }
  }

  bool WouldTake(Entry& partner, const Entry& suitor) {
    const std::optional<Rank>& offer = SuitOf(partner).offer;
    if (offer && offer->Beats(RankOf(suitor, partner))) return false;
    partner.store->Load(partner, work_.tuple);
    return Matches();
  }

  // Both are in the workspace's tuple.
  void Propose(Entry& entry, Entry& partner) {
    Reject(partner);
    Suit& suit = SuitOf(partner);
    suit.offer = RankOf(entry, partner);
    if (InDoubt(partner)) return Doubt(entry);
    if (suit.courted == &entry) {
      PassOnMatch();
      entry.store->Remove(entry);
      partner.store->Remove(partner);
      return;
    }
    suit.suitor = &entry;
    SuitOf(entry).courted = &partner;
    entry.store->Unschedule(entry);
  }

  // Its suitor, if it has one, takes another turn.
  static void Reject(Entry& entry) {
    Entry* suitor = std::exchange(SuitOf(entry).suitor, nullptr);
    if (suitor == nullptr) return;
    SuitOf(*suitor).courted = nullptr;
    suitor->store->Schedule(*suitor, kAtOnce);
  }

  // Before an entry is removed with no pair. An offer that it has made stands.
  static void Part(Entry& entry) {
    Reject(entry);
    if (Entry* courted = SuitOf(entry).courted) SuitOf(*courted).suitor = nullptr;
  }

  void LeaveAlone(Entry& entry) {
    if (IsLeft(entry)) PassOnUnmatched();
    Part(entry);
    entry.store->Remove(entry);
  }

  // Whether the other side has lost a row from `low` to `high`.
  bool MayHaveLostPartner(const Entry& entry, Wide low, Wide high) const {
    if (IsLeft(entry)) return MayHaveEvicted(low, high);
    const Clock clock = plan_.index.left;
    for (size_t input = 0; input < missing_.size(); ++input) {
      if (!missing_[input]) continue;
      const Progress last = reach_.Of(input, *missing_[input], clock.input);
      if (low <= (clock.step ? last.step : last.time_ns)) return true;
    }
    return evicted_left_low_ <= high && low <= evicted_left_high_;
  }

  void Doubt(Entry& entry) {
    if (IsLeft(entry)) WithholdLeft();
    entry.matched = true;
    entry.store->Unschedule(entry);
    entry.store->Unschedule(entry, kTrusted);
    Reject(entry);
  }

  // Removes the rows in doubt to which no other can still propose.
  void ForgetDoubts(Store& store) {
    const Link* trusted = Opposite(store).agenda(kTrusted).first();
    const Wide least = std::min(Awaited(store), trusted != nullptr ? trusted->value : kEnded);
    while (const Link* oldest = store.all().first()) {
      if (!InDoubt(*oldest->entry) || oldest->value + within_ >= least) break;
      store.Remove(*oldest->entry);
    }
  }

  const Wide within_;
  const Reach reach_;  // Of the stages before it.
  // The progress of each side, as of the last Settle.
  Wide left_reached_ = Progress::kNone;
  Wide right_reached_ = Progress::kNone;
  uint32_t arrivals_ = 0;
  Wide evicted_left_low_ = kEnded;
  Wide evicted_left_high_ = -kEnded;
};

}  // namespace

std::unique_ptr<Stage> MakePairStage(const Stage::Setting& setting) {
  return std::make_unique<PairStage>(setting);
}

}  // namespace dquob::join
