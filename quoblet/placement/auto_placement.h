// Settling what `auto` means for one subscription. For the loop's thread only.
#ifndef DQUOB_QUOBLET_PLACEMENT_AUTO_PLACEMENT_H_
#define DQUOB_QUOBLET_PLACEMENT_AUTO_PLACEMENT_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "channels/wire/control.h"
#include "dquob/subscription.h"
#include "quoblet/placement/cost_collector.h"
#include "quoblet/protocol/request.h"

namespace dquob {

struct PlacedRequest {
  QueryRequest request;  // Changed, if the query is to go elsewhere than it usually would.
  PlacementChoice choice;
  bool is_remote = false;          // Whether it reads a channel of another node.
  std::vector<std::string> notes;  // For a Plan.
};

class Placer {
 public:
  Placer(const NodeSettings& settings, const Directory& directory, CostCollector& costs)
      : settings_(settings), directory_(directory), costs_(costs) {}

  // The request's channels have been waited for. It fails only if the node stops: without
  // measurements, or if the query is at fault, the request stays as it is.
  void Place(QueryRequest request, bool only_explains,
             const Done<absl::StatusOr<PlacedRequest>>& done);

  // Either returns an error or sees that `answer` is called.
  absl::Status AnswerSurvey(const wire::SurveyT& survey,
                            const Done<absl::StatusOr<wire::ReplyT>>& answer);

 private:
  const NodeSettings& settings_;
  const Directory& directory_;
  CostCollector& costs_;
};

// What became of the choice, given whether another node took the query.
PlacementChoice Outcome(const PlacedRequest& placed, bool was_shipped);

}  // namespace dquob

#endif  // DQUOB_QUOBLET_PLACEMENT_AUTO_PLACEMENT_H_
