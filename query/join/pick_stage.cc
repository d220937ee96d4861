// A left tuple waits on the agenda for the progress at which its pick may become certain. Right
// rows of a backward ASOF wait on theirs until they make the earlier rows of their key useless.
#include <algorithm>
#include <memory>
#include <optional>
#include <utility>

#include "query/expr/numbers.h"
#include "query/join/stage.h"
#include "query/join/wait_log.h"

namespace dquob::join {
namespace {

class PickStage final : public Stage {
 public:
  explicit PickStage(const Setting& setting)
      : Stage(setting, {.agendas = 1}, {.agendas = setting.plan.supersedes ? 1U : 0U}),
        band_(plan_.index) {}

  void AddLeft() override {
    const std::optional<Key> key = LeftKey();
    if (!key) {
      PassOnUnmatched();
      return;
    }
    skews_.OfLeft(*key);
    int64_t when = FirstLook(work_.tuple[band_.left]);
    if (when <= Reached()) {
      const Choice choice = Choose(buckets_.Find(*key));
      when = expr::Saturate(choice.certain_at);
      if (when <= Reached()) {
        Conclude(choice);
        return;
      }
    }
    Entry& entry = left_.Add(work_.tuple, &buckets_.Make(*key, left_window()));
    entry.cohort = wait_.log.Enrol();
    left_.Schedule(entry, when);
  }

  void AddRight() override {
    const std::optional<Key> key = RightKey();
    if (!key) return;
    skews_.OfRight(*key);
    const int64_t right = work_.tuple[band_.right];
    // It is still the best there is for the tuples to come.
    if (right < wait_.given_up_before) work_.Lose(Loss::kOverdue, plan_.input);
    const Clock clock = plan_.right_expiry.left;
    if (RightIsDone(work_.tuple[plan_.right_expiry.right], LeastLeft(clock))) return;
    Bucket& bucket = buckets_.Make(*key, right_window());
    Entry& entry = right_.Add(work_.tuple, &bucket);
    if (plan_.right_deadline.exists()) SetDeadline(entry, RightDeadline());
    Adopt(entry);
    if (plan_.pick != Pick::kLast) Hasten(bucket, right);
  }

  void Dismiss(Entry& entry) override {
    if (entry.store == &left_) {
      ConcludeNow(entry);
      return;
    }
    if (entry.bucket != nullptr) ConcludeThoseThatNeed(entry);
    right_.Remove(entry);
  }

  bool AwaitsProgress(Entry& entry) const override {
    const Wide unreported = Unreported(band_.right);
    if (entry.store == &left_) return left_.InAgenda(entry).value <= Reached() + unreported;
    // The left tuples that still need a row may themselves be waiting for the right's progress.
    const auto least_left = [&](Clock clock) {
      return LeastLeft(clock) + std::max(UnreportedOnLeft(clock), unreported);
    };
    if (RightIsDone(Store::ExpiryOf(entry), least_left(plan_.right_expiry.left))) return true;
    const Deadline& deadline = plan_.right_deadline;
    if (deadline.exists() && DeadlineOf(entry) < least_left(deadline.clocks[0])) return true;
    const Link* next = entry.in_bucket.next;
    return plan_.supersedes && next != nullptr &&
           next->value <= least_left(band_.left) + band_.high;
  }

  void Tick(Instant now, Nanos max_wait) override {
    const uint64_t activity = right_window().activity();
    if (!wait_.silent_since || wait_.activity != activity) {
      wait_.activity = activity;
      wait_.silent_since = now;
    }
    if (left_.all().empty()) {
      wait_.log.Clear();
      return;
    }
    wait_.log.Tick(now, left_.all().last()->value);
    // Silence alone may be that of a slow or frozen link.
    const std::optional<Instant> idle_at = right_window().idle_at();
    if (!idle_at || now - *wait_.silent_since < max_wait) return;
    const std::optional<WaitLog::Cohort> due = wait_.log.Take(std::min(now - max_wait, *idle_at));
    if (!due) return;
    for (const Link* link = left_.all().first(); link != nullptr && link->value <= due->newest;) {
      Entry& entry = *std::exchange(link, link->next)->entry;
      if (due->Includes(entry.cohort)) GiveUp(entry);
    }
  }

  void Inherit(Stage& previous) override {
    Stage::Inherit(previous);
    wait_ = std::move(dynamic_cast<PickStage&>(previous).wait_);
  }

 private:
  // The best right row so far, for one left tuple.
  struct Choice {
    Link* best = nullptr;
    Wide certain_at = 0;  // The progress after which no better one can come.
    // Where a better one, or one as good, would lie.
    Wide low = 0;
    Wide high = 0;
  };
  struct Wait {
    uint64_t activity = 0;
    std::optional<Instant> silent_since;
    WaitLog log;
    Wide given_up_before = -kEnded;
  };

  Wide Reached() const { return right_window().Reached(band_.right); }

  Wide LeastLeft(Clock clock) const {
    return std::min(frontier_[clock.position()], left_.Least(clock));
  }

  // Where the perfect match lies, from the left tuple.
  Wide Ideal() const {
    if (plan_.pick == Pick::kNearest) return 0;
    return plan_.pick == Pick::kLast ? band_.high : band_.low;
  }

  // The least progress that could make a choice certain.
  int64_t FirstLook(int64_t left) const {
    return expr::Saturate(left + Ideal() + (plan_.pick == Pick::kLast ? 1 : 0));
  }

  void Adopt(Entry& entry) override {
    if (entry.store == &left_) {
      left_.Schedule(entry, entry.bucket ? FirstLook(entry.in_bucket.value) : Progress::kNone);
    } else if (plan_.supersedes && entry.bucket != nullptr) {
      right_.Schedule(entry, entry.in_bucket.value);
    }
  }

  void Expire() override {
    while (const Link* due = left_.agenda().first()) {
      if (due->value > Reached()) break;
      Entry& entry = *due->entry;
      left_.Load(entry, work_.tuple);
      if (entry.bucket == nullptr) {
        PassOnUnmatched();
      } else if (const Choice choice = Choose(entry.bucket);
                 expr::Saturate(choice.certain_at) > Reached()) {
        left_.Schedule(entry, expr::Saturate(choice.certain_at));
        continue;
      } else {
        Conclude(choice);
      }
      left_.Remove(entry);
    }
    DropBefore(right_.all(), LeastLeft(plan_.right_expiry.left) + plan_.right_expiry.low);
    if (plan_.right_deadline.exists()) {
      Wide least = kEnded;
      for (const Clock clock : plan_.right_deadline.clocks)
        least = std::min(least, LeastLeft(clock));
      DropBefore(DeadlinesOf(right_), least);
    }
    if (plan_.supersedes) DropSuperseded();
  }

  void DropBefore(const Ordered& rows, Wide end) {
    while (!rows.empty() && rows.first()->value < end) right_.Remove(*rows.first()->entry);
  }

  // Of the rows of one key that are early enough for every left tuple, only the last is wanted.
  void DropSuperseded() {
    const Wide early = LeastLeft(band_.left) + band_.high;
    while (const Link* due = right_.agenda().first()) {
      if (due->value > early) break;
      const Ordered& rows = due->entry->bucket->right;
      Link* last = rows.LastAtMost(early);
      right_.Unschedule(*last->entry);
      while (rows.first() != last) right_.Remove(*rows.first()->entry);
    }
  }

  // Tuples that have found nothing need not wait beyond a new row at `right`.
  void Hasten(const Bucket& bucket, int64_t right) {
    for (Link* link = bucket.left.LastAtMost(std::min<Wide>(right, Reached()) - Ideal());
         link != nullptr; link = link->previous) {
      if (left_.InAgenda(*link->entry).value > right) {
        left_.Schedule(*link->entry, right);
      } else if (!plan_.left_deadline.exists()) {
        break;  // Earlier tuples wait for no longer.
      }
    }
  }

  bool Suits(const Link& link) {
    right_.Load(*link.entry, work_.tuple);
    return Matches();
  }

  Link* FirstWithin(const Bucket* bucket, Wide low, Wide high) {
    for (Link* link = bucket != nullptr ? bucket->right.FirstAtLeast(low) : nullptr;
         link != nullptr && link->value <= high && work_.MayTryPair(); link = link->next) {
      if (Suits(*link)) return link;
    }
    return nullptr;
  }

  Link* LastWithin(const Bucket* bucket, Wide low, Wide high) {
    for (Link* link = bucket != nullptr ? bucket->right.LastAtMost(high) : nullptr;
         link != nullptr && link->value >= low && work_.MayTryPair(); link = link->previous) {
      if (Suits(*link)) return link;
    }
    return nullptr;
  }

  // For the workspace's left tuple. `bucket` may be null.
  Choice Choose(const Bucket* bucket) {
    const Wide left = work_.tuple[band_.left];
    Choice choice{.low = left + band_.low, .high = std::min(left + band_.high, LeftDeadline())};
    if (plan_.pick == Pick::kLast) {
      choice.best = LastWithin(bucket, choice.low, choice.high);
      if (choice.best != nullptr) choice.low = choice.best->value;
    } else if (plan_.pick == Pick::kFirst) {
      choice.best = FirstWithin(bucket, choice.low, choice.high);
      if (choice.best != nullptr) choice.high = choice.best->value;
    } else {
      ChooseNearest(bucket, left, choice);
    }
    // Only the last of several wins a tie, and so has to see the rest.
    const bool wins_ties = choice.best != nullptr && plan_.pick != Pick::kLast;
    choice.certain_at = choice.high + (wins_ties ? 0 : 1);
    return choice;
  }

  void ChooseNearest(const Bucket* bucket, Wide left, Choice& choice) {
    Link* before = LastWithin(bucket, choice.low, left);
    Wide reach = choice.high;
    if (before != nullptr) {
      const Link* twin = before->previous;
      if (twin != nullptr && twin->value == before->value) {
        if (Link* first = FirstWithin(bucket, before->value, before->value)) before = first;
      }
      reach = std::min(reach, 2 * left - before->value - 1);
    }
    Link* after = FirstWithin(bucket, std::max(left + 1, choice.low), reach);
    choice.best = after != nullptr ? after : before;
    if (choice.best == nullptr) return;
    const Wide distance = after != nullptr ? after->value - left : left - choice.best->value;
    choice.low = std::max(choice.low, left - distance);
    choice.high = std::min(choice.high, left + distance);
  }

  void Conclude(const Choice& choice) {
    // If its search was cut short, the best may not have been found.
    if (!work_.MayTryPair()) return Omit(FirstOnLeft());
    if (MayHaveEvicted(choice.low, choice.high) && (choice.best != nullptr || plan_.outer)) {
      WithholdLeft();
    } else if (choice.best == nullptr) {
      PassOnUnmatched();
    } else {
      right_.Load(*choice.best->entry, work_.tuple);
      PassOnMatch();
    }
  }

  // Gives a waiting tuple the best so far. Returns the progress that it was waiting for.
  Wide ConcludeNow(Entry& entry) {
    left_.Load(entry, work_.tuple);
    Choice choice{.certain_at = -kEnded};
    if (entry.bucket == nullptr) {
      PassOnUnmatched();
    } else {
      choice = Choose(entry.bucket);
      Conclude(choice);
    }
    left_.Remove(entry);
    return choice.certain_at;
  }

  void GiveUp(Entry& entry) {
    const int64_t left = Store::ExpiryOf(entry);
    const Wide wanted = ConcludeNow(entry);
    // With no bound ahead, any row to come could be its match, so the loss is counted now.
    const bool bounded = wanted < kUnbounded / 2;
    if (!bounded) work_.Lose(Loss::kOverdue, plan_.input);
    const Wide before = bounded ? wanted : Wide{FirstLook(left)} + 1;
    wait_.given_up_before = std::max(wait_.given_up_before, before);
  }

  // Before a right row leaves its window, concludes the tuples whose pick it may be.
  void ConcludeThoseThatNeed(Entry& leaving) {
    const int64_t right = leaving.in_bucket.value;
    Wide last = right - band_.low;
    if (const Link* next = leaving.in_bucket.next) {
      last = std::min(last, next->value - Ideal() - 1);
    }
    while (const Link* link = leaving.bucket->left.FirstAtLeast(right - band_.high)) {
      if (link->value > last) break;
      ConcludeNow(*link->entry);
    }
  }

  const Band& band_;
  Wait wait_;
};

}  // namespace

std::unique_ptr<Stage> MakePickStage(const Stage::Setting& setting) {
  return std::make_unique<PickStage>(setting);
}

}  // namespace dquob::join
