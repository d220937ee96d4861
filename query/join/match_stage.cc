#include <memory>
#include <optional>

#include "query/join/eager_stage.h"

namespace dquob::join {
namespace {

class MatchStage final : public EagerStage {
 public:
  explicit MatchStage(const Setting& setting) : EagerStage(setting) {}

  [[gnu::flatten]] void AddLeft() override {
    const std::optional<Key> key = LeftKey();
    if (!key) return PassOnUnmatched();
    skews_.OfLeft(*key);
    const Wide deadline = LeftDeadline();
    const bool stays = LeftStays(deadline);
    Bucket* bucket = stays ? &buckets_.Make(*key, left_window()) : buckets_.Find(*key);
    const bool matched =
        bucket != nullptr && work_.last_refilled != this && MatchWithRight(*bucket);
    if (stays) {
      HoldLeft(*bucket, deadline).matched = matched;
    } else if (!matched) {
      ConcludeLeft();
    }
  }

  [[gnu::flatten]] void AddRight() override {
    const std::optional<Key> key = RightKey();
    if (!key) return PassOnRightAlone();
    skews_.OfRight(*key);
    const Wide deadline = RightDeadline();
    const bool stays = RightStays(deadline);
    Bucket* bucket = stays ? &buckets_.Make(*key, right_window()) : buckets_.Find(*key);
    const bool matched = bucket != nullptr && MatchWithLeft(*bucket);
    if (stays) {
      HoldRight(*bucket, deadline).matched = matched;
    } else if (!matched) {
      ConcludeRight();
    }
  }

 private:
  bool MatchWithRight(const Bucket& bucket) {
    const int64_t left = work_.tuple[plan_.index.left];
    return MatchWith(right_, bucket.right, left + plan_.index.low, left + plan_.index.high);
  }

  bool MatchWithLeft(const Bucket& bucket) {
    const int64_t right = work_.tuple[plan_.index.right];
    return MatchWith(left_, bucket.left, right - plan_.index.high, right - plan_.index.low);
  }

  // Tries the entries of `store` from `low` to `high`, and gives whether any may have matched.
  bool MatchWith(const Store& store, const Ordered& entries, Wide low, Wide high) {
    bool matched = false;
    for (Link* link = entries.FirstAtLeast(low); link != nullptr && link->value <= high;
         link = link->next) {
      if (!work_.MayTryPair()) return CutShort(store, link, high);
      store.Load(*link->entry, work_.tuple);
      if (!Matches()) continue;
      if (!work_.MayMatch()) return CutShort(store, link, high);
      matched = link->entry->matched = true;
      PassOnMatch();
    }
    return matched;
  }

  // No tuple of a pair that was not tried may be taken for one with no match.
  [[gnu::noinline]] bool CutShort(const Store& store, Link* link, Wide high) {
    const bool is_left = &store == &left_;
    Omit(is_left ? plan_.input : FirstOnLeft());
    if (is_left ? plan_.outer : plan_.right_outer) {
      for (; link != nullptr && link->value <= high; link = link->next) {
        link->entry->matched = true;
        store.Load(*link->entry, work_.tuple);
        Omit(is_left ? FirstOnLeft() : plan_.input);
      }
    }
    return true;
  }
};

}  // namespace

std::unique_ptr<Stage> MakeMatchStage(const Stage::Setting& setting) {
  return std::make_unique<MatchStage>(setting);
}

}  // namespace dquob::join
