// Settling what `auto` means for one subscription. For the loop's thread only.
#ifndef DQUOB_QUOBLET_PLACEMENT_AUTO_PLACEMENT_H_
#define DQUOB_QUOBLET_PLACEMENT_AUTO_PLACEMENT_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "channels/wire/control.h"
#include "dquob/subscription.h"
#include "quoblet/protocol/request.h"

namespace dquob {

class Core;

struct PlacedRequest {
  QueryRequest request;  // Changed, if the query is to go elsewhere than it usually would.
  PlacementChoice choice;
  bool is_remote = false;          // Whether it reads a channel of another node.
  std::vector<std::string> notes;  // For a Plan.
};

// The request's channels have been waited for. It fails only if the node stops: without
// measurements, or if the query is at fault, the request stays as it is.
void Place(Core& core, QueryRequest request, bool only_explains,
           const Done<absl::StatusOr<PlacedRequest>>& done);

// What became of the choice, given whether another node took the query.
PlacementChoice Outcome(const PlacedRequest& placed, bool was_shipped);

// Either returns an error or sees that `answer` is called.
absl::Status AnswerSurvey(Core& core, const wire::SurveyT& survey,
                          const Done<absl::StatusOr<wire::ReplyT>>& answer);

}  // namespace dquob

#endif  // DQUOB_QUOBLET_PLACEMENT_AUTO_PLACEMENT_H_
