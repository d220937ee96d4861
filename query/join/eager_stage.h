#ifndef DQUOB_QUERY_JOIN_EAGER_STAGE_H_
#define DQUOB_QUERY_JOIN_EAGER_STAGE_H_

#include <optional>

#include "query/join/reach.h"
#include "query/join/stage.h"

namespace dquob::join {

// A stage that tries each pair as soon as both its sides are there. This part of it holds a tuple
// for as long as a match can still come, and then concludes it if it has had none.
class EagerStage : public Stage {
 public:
  void Dismiss(Entry& entry) final;
  bool AwaitsProgress(Entry& entry) const final;

 protected:
  explicit EagerStage(const Setting& setting);

  // These apply to the workspace's tuple, which has `deadline`.

  bool LeftStays(Wide deadline) const {
    return !plan_.standing && !LeftIsDone(work_.tuple[plan_.left_expiry.left]) &&
           !(plan_.left_deadline.exists() && LeftIsDue(deadline));
  }
  bool RightStays(Wide deadline) const {
    return plan_.standing || (!RightIsDone(work_.tuple[plan_.right_expiry.right], least_left_) &&
                              deadline >= least_for_deadline_);
  }
  Entry& HoldLeft(Bucket& bucket, Wide deadline) {
    Entry& entry = left_.Add(work_.tuple, &bucket);
    if (plan_.left_deadline.exists()) SetDeadline(entry, deadline);
    return entry;
  }
  Entry& HoldRight(Bucket& bucket, Wide deadline) {
    Entry& entry = right_.Add(work_.tuple, &bucket);
    if (plan_.right_deadline.exists()) SetDeadline(entry, deadline);
    return entry;
  }

  // For a tuple that has found no match, although it might have.
  void ConcludeLeft();
  void ConcludeRight();
  // If the stage keeps the right rows that have no match.
  void PassOnRightAlone();

 private:
  void Expire() final;

  // Strictly less: more events may still come at the very time of the progress.
  bool LeftIsDone(Wide left) const {
    return left + plan_.left_expiry.high < right_window().Reached(plan_.left_expiry.right);
  }
  bool LeftIsDue(Wide deadline) const { return deadline < LeastRight(); }
  // Of the clocks of the left side's deadline.
  Wide LeastRight() const;
  bool MayHaveMissedLeft(const Envelope& right) const;

  // The least that a left tuple to come can have: for `right_expiry`, and for `right_deadline`.
  Wide least_left_ = Progress::kNone;
  Wide least_for_deadline_ = Progress::kNone;
  std::optional<Reach> reach_;  // Up to this stage, if it keeps the right rows that have no match.
};

}  // namespace dquob::join

#endif  // DQUOB_QUERY_JOIN_EAGER_STAGE_H_
