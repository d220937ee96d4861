#include <memory>
#include <optional>
#include <utility>

#include "query/join/eager_stage.h"

namespace dquob::join {
namespace {

class SemiStage final : public EagerStage {
 public:
  explicit SemiStage(const Setting& setting) : EagerStage(setting) {}

  void AddLeft() override {
    const std::optional<Key> key = LeftKey();
    if (!key) return PassOnUnmatched();
    skews_.OfLeft(*key);
    if (const Bucket* bucket = buckets_.Find(*key); bucket != nullptr && Decide(*bucket)) return;
    const Wide deadline = LeftDeadline();
    if (LeftStays(deadline)) {
      HoldLeft(buckets_.Make(*key, left_window()), deadline);
    } else {
      ConcludeLeft();
    }
  }

  void AddRight() override {
    const std::optional<Key> key = RightKey();
    if (!key) return;
    skews_.OfRight(*key);
    const Wide deadline = RightDeadline();
    const bool stays = RightStays(deadline);
    Bucket* bucket = stays ? &buckets_.Make(*key, right_window()) : buckets_.Find(*key);
    if (stays) HoldRight(*bucket, deadline);
    if (bucket != nullptr) ReleaseMatches(*bucket);
  }

 private:
  // Gives whether the left tuple is done with: it has a match, or its search was cut short.
  bool Decide(const Bucket& bucket) {
    const int64_t left = work_.tuple[plan_.index.left];
    for (const Link* link = bucket.right.FirstAtLeast(left + plan_.index.low);
         link != nullptr && link->value <= left + plan_.index.high; link = link->next) {
      right_.Load(*link->entry, work_.tuple);
      if (Settles()) return true;
    }
    return false;
  }

  // The bucket may go with its last entry.
  void ReleaseMatches(const Bucket& bucket) {
    Row* row = work_.tuple[plan_.input];
    const int64_t right = work_.tuple[plan_.index.right];
    for (const Link* link = bucket.left.FirstAtLeast(right - plan_.index.high);
         link != nullptr && link->value <= right - plan_.index.low;) {
      Entry& entry = *std::exchange(link, link->next)->entry;
      left_.Load(entry, work_.tuple);
      work_.tuple.Set(plan_.input, row);
      if (Settles()) left_.Remove(entry);
    }
  }

  // Tries the workspace's pair, and gives whether that leaves its left tuple done with. One whose
  // pair cannot be tried gets no result, which the limit's Gap reports.
  bool Settles() {
    const bool tried = work_.MayTryPair();
    if (tried && !Matches()) return false;
    if (tried) CountMatch();
    if (!tried || (!plan_.outer && !work_.MayMatch())) {
      Omit(FirstOnLeft());
    } else if (!plan_.outer) {
      work_.tuple.Set(plan_.input, nullptr);
      PassOn();
    }
    return true;
  }
};

}  // namespace

std::unique_ptr<Stage> MakeSemiStage(const Stage::Setting& setting) {
  return std::make_unique<SemiStage>(setting);
}

}  // namespace dquob::join
