#include "query/operators/project.h"

#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "query/expr/event_budget.h"

namespace dquob {

void Project::Emit(const expr::Row& row, std::span<const Event* const> events,
                   const Envelope& envelope, Emitter& out) {
  if (forwards()) {
    out.Emit(Event{.envelope = envelope, .record = events[forwarded_]->record});
    return;
  }
  absl::StatusOr<Record> record = projection_->Run(row);
  if (record.ok()) {
    if (auto* budget = expr::EventBudget::Current()) budget->CountResult(record->bytes().size());
    out.Emit(Event{.envelope = envelope, .record = *std::move(record)});
  } else {
    out.Emit(FailureGap(record.status()));
  }
}

Gap FailureGap(const absl::Status& error) {
  return {.reason = Gap::Reason::kActionFailed, .count = 1, .detail = std::string(error.message())};
}

}  // namespace dquob
