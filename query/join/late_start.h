#ifndef DQUOB_QUERY_JOIN_LATE_START_H_
#define DQUOB_QUERY_JOIN_LATE_START_H_

#include <cstddef>
#include <optional>
#include <vector>

#include "channels/stamping.h"
#include "dquob/item.h"
#include "query/join/plan.h"
#include "query/join/workspace.h"

namespace dquob::join {

// Makes one LateJoin mark, for a join's results, of the marks of its inputs. It covers each result
// that an unseen row could have been part of, or have changed. An input that no band ties to the
// lead adds nothing: its unseen rows could touch any result, and no window would ever be whole.
// For the same reason it leaves out the knock-on effects of ONE TO ONE.
class LateStart {
 public:
  // Both outlive it.
  LateStart(const JoinPlan& plan, const Workspace& work)
      : plan_(plan),
        work_(work),
        reach_(plan, plan.stages.size(), Reach::KnockOn::kIgnored),
        unseen_(plan.inputs.size()) {}

  void TakeMark(size_t input, Progress unseen);

  // Takes each row of each input.
  void See(size_t input, const Envelope& row) {
    if (row.time_ns <= doubtful_.time_ns || row.step <= doubtful_.step) [[unlikely]] {
      if (Leads(input)) Raise(touched_, {row.time_ns, row.step});
    }
  }

  // As much of the results' progress as may be told. One clock is held back while the mark can
  // still grow in it, or a window could be left out after an earlier one had been emitted.
  Progress Allowed(Progress progress) const;

  // The mark, if it has grown since the last call. It must go before any further progress.
  std::optional<Gap> TakeNews();

  // The workspace already has the windows of `previous`.
  void Inherit(const LateStart& previous);

 private:
  // Whether a result may have the envelope of `input`.
  bool Leads(size_t input) const;
  void Touch(size_t lead, size_t input);

  const JoinPlan& plan_;
  const Workspace& work_;
  const Reach reach_;
  std::vector<Progress> unseen_;  // By input.
  // A band bounds only one clock of the lead. The rows that are within it show the other.
  Progress doubtful_;
  Progress touched_;
  Progress told_;
};

}  // namespace dquob::join

#endif  // DQUOB_QUERY_JOIN_LATE_START_H_
