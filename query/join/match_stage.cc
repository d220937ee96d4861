#include <memory>
#include <optional>

#include "query/join/stage.h"

namespace dquob::join {
namespace {

class MatchStage final : public Stage {
 public:
  explicit MatchStage(const Setting& setting) : Stage(setting) {}

  [[gnu::flatten]] void AddLeft() override {
    const std::optional<Key> key = LeftKey();
    if (!key) {
      PassOnUnmatched();
      return;
    }
    skews_.OfLeft(*key);
    const bool stays = !plan_.standing && !LeftIsDone(work_.tuple[plan_.left_expiry.left]);
    Bucket* bucket = stays ? &buckets_.Make(*key, left_window()) : buckets_.Find(*key);
    const bool matched =
        bucket != nullptr && work_.last_refilled != this && MatchWithRight(*bucket);
    if (stays) {
      left_.Add(work_.tuple, bucket).matched = matched;
    } else if (!matched) {
      ConcludeUnmatched();
    }
  }

  [[gnu::flatten]] void AddRight() override {
    const std::optional<Key> key = RightKey();
    if (!key) return;
    skews_.OfRight(*key);
    const bool stays =
        plan_.standing || !RightIsDone(work_.tuple[plan_.right_expiry.right], LeastLeft());
    Bucket* bucket = stays ? &buckets_.Make(*key, right_window()) : buckets_.Find(*key);
    if (bucket != nullptr) MatchWithLeft(*bucket);
    if (stays) right_.Add(work_.tuple, bucket);
  }

  void Dismiss(Entry& entry) override {
    if (entry.store == &left_ && plan_.outer && !entry.matched) {
      left_.Load(entry, work_.tuple);
      if (entry.bucket != nullptr) {
        ConcludeUnmatched();
      } else {
        PassOnUnmatched();
      }
    }
    entry.store->Remove(entry);
  }

  bool AwaitsProgress(Entry& entry) const override {
    const int64_t at = Store::ExpiryOf(entry);
    if (entry.store == &left_) return LeftIsDone(at - Unreported(plan_.left_expiry.right));
    return RightIsDone(at, LeastLeft() + UnreportedOnLeft(plan_.right_expiry.left));
  }

 private:
  [[gnu::flatten]] void Expire() override {
    if (plan_.standing) return;
    while (const Link* oldest = left_.all().first()) {
      if (!LeftIsDone(oldest->value)) break;
      Dismiss(*oldest->entry);
    }
    ExpireRight(LeastLeft());
  }

  Wide LeastLeft() const { return frontier_[plan_.right_expiry.left.position()]; }

  // Strictly less: more events may still come at the very time of the progress.
  bool LeftIsDone(Wide left) const {
    return left + plan_.left_expiry.high < right_window().Reached(plan_.left_expiry.right);
  }

  bool MatchWithRight(const Bucket& bucket) {
    const int64_t left = work_.tuple[plan_.index.left];
    bool matched = false;
    for (Link* link = bucket.right.FirstAtLeast(left + plan_.index.low);
         link != nullptr && link->value <= left + plan_.index.high; link = link->next) {
      // A tuple whose search is cut short must not be taken for one with no match.
      if (!work_.MayTryPair()) return true;
      right_.Load(*link->entry, work_.tuple);
      if (!Matches()) continue;
      if (!work_.MayMatch()) return true;
      matched = true;
      PassOnMatch();
    }
    return matched;
  }

  void MatchWithLeft(const Bucket& bucket) {
    const int64_t right = work_.tuple[plan_.index.right];
    for (Link* link = bucket.left.FirstAtLeast(right - plan_.index.high);
         link != nullptr && link->value <= right - plan_.index.low; link = link->next) {
      if (!work_.MayTryPair()) {
        if (!plan_.outer) return;
        link->entry->matched = true;
        continue;
      }
      left_.Load(*link->entry, work_.tuple);
      if (!Matches()) continue;
      link->entry->matched = true;
      if (work_.MayMatch()) PassOnMatch();
    }
  }

  [[gnu::noinline]] void ConcludeUnmatched() {
    if (!plan_.outer) return;
    const int64_t left = work_.tuple[plan_.index.left];
    if (MayHaveEvicted(left + plan_.index.low, left + plan_.index.high)) {
      Withhold();
    } else {
      PassOnUnmatched();
    }
  }
};

}  // namespace

std::unique_ptr<Stage> MakeMatchStage(const Stage::Setting& setting) {
  return std::make_unique<MatchStage>(setting);
}

}  // namespace dquob::join
