#ifndef DQUOB_QUERY_OPERATORS_PROJECT_H_
#define DQUOB_QUERY_OPERATORS_PROJECT_H_

#include <cstddef>
#include <memory>
#include <span>
#include <utility>

#include "absl/status/status.h"
#include "channels/filter.h"
#include "dquob/item.h"
#include "query/expr/projection.h"
#include "query/expr/value.h"

namespace dquob {

// Turns a row into a result. Every operator that finds rows, from one input or several, ends in
// one.
class Project {
 public:
  // Forwards the record of one input, with no copy.
  explicit Project(size_t input) : forwarded_(input) {}
  // Builds a new record.
  explicit Project(std::unique_ptr<expr::Projection> projection)
      : projection_(std::move(projection)) {}

  bool forwards() const { return projection_ == nullptr; }

  // Emits the result under `envelope`, or a Gap if it cannot be computed. `events` holds the event
  // behind each input of `row`, and is read only to forward one.
  void Emit(const expr::Row& row, std::span<const Event* const> events, const Envelope& envelope,
            Emitter& out);

 private:
  size_t forwarded_ = 0;
  std::unique_ptr<expr::Projection> projection_;
};

// Stands for one event or row that was lost because its evaluation or action gave `error`.
Gap FailureGap(const absl::Status& error);

}  // namespace dquob

#endif  // DQUOB_QUERY_OPERATORS_PROJECT_H_
