// Settling what `auto` means for one subscription, at first and while it runs. For the loop's
// thread only.
#ifndef DQUOB_QUOBLET_PLACEMENT_AUTO_PLACEMENT_H_
#define DQUOB_QUOBLET_PLACEMENT_AUTO_PLACEMENT_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "channels/wire/control.h"
#include "dquob/subscription.h"
#include "quoblet/placement/cost_collector.h"
#include "quoblet/placement/move_policy.h"
#include "quoblet/protocol/request.h"

namespace dquob {

struct PlacedRequest {
  QueryRequest request;  // Changed, if the query is to go elsewhere than it usually would.
  PlacementChoice choice;
  bool is_remote = false;          // Whether it reads a channel of another node.
  std::vector<std::string> notes;  // For a Plan.

  // The rest is for a request that still has its `seam_key`.
  uint64_t family = 0;         // Of the one run that it reads.
  bool needs_reviews = false;  // Whether a later measurement could change the choice.
  std::optional<Workload> load;
};

// What a review has found. Without `better`, the query is where it should be, or that is not known.
struct PlacementReview {
  bool is_final = false;      // The query can never be moved.
  bool has_new_load = false;  // `load` replaces what was known, even if it is empty.
  std::optional<Workload> load;
  std::optional<MovePolicy::Forecast> better;
  // These two go with `better`. The second is as in MoveTurns::IsCurrent.
  PlacementChoice choice;
  bool stands_alone = false;
};

class Placer {
 public:
  Placer(const NodeSettings& settings, const Directory& directory, CostCollector& costs)
      : settings_(settings), directory_(directory), costs_(costs) {}

  // The request's channels have been waited for. It fails only if the node stops: without
  // measurements, or if the query is at fault, the request stays as it is.
  void Place(QueryRequest request, bool only_explains,
             const Done<absl::StatusOr<PlacedRequest>>& done);

  // Asks whether a query that runs at `place` would do better elsewhere. `survey` gives the query.
  void Review(SurveyRequest survey, Placement place, const Done<PlacementReview>& done);
  // `request`, changed to join the present run of `family` at the place of `choice`. Nothing if
  // that run is over, or if another could join it.
  std::optional<PlacedRequest> Redirect(QueryRequest request, uint64_t family,
                                        PlacementChoice choice) const;
  // Shared by this node's subscriptions.
  MoveTurns& turns() { return turns_; }

  // Either returns an error or sees that `answer` is called.
  absl::Status AnswerSurvey(const wire::SurveyT& survey,
                            const Done<absl::StatusOr<wire::ReplyT>>& answer);

 private:
  const NodeSettings& settings_;
  const Directory& directory_;
  CostCollector& costs_;
  MoveTurns turns_;
};

// What became of the choice, given whether another node took the query.
PlacementChoice Outcome(const PlacedRequest& placed, bool was_shipped);

}  // namespace dquob

#endif  // DQUOB_QUOBLET_PLACEMENT_AUTO_PLACEMENT_H_
