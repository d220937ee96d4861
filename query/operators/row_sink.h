#ifndef DQUOB_QUERY_OPERATORS_ROW_SINK_H_
#define DQUOB_QUERY_OPERATORS_ROW_SINK_H_

#include <memory>
#include <span>

#include "channels/filter.h"
#include "dquob/item.h"
#include "query/expr/value.h"
#include "query/operators/project.h"

namespace dquob {

// Takes the rows that an operator finds, and makes the select's results of them. The rows and
// marks that it is given keep the promises of a stream.
class RowSink {
 public:
  virtual ~RowSink() = default;

  // `events` holds the event behind each input of `row`, or null for one that is absent. None of
  // the arguments outlives the call.
  virtual void TakeRow(const expr::Row& row, std::span<const Event* const> events,
                       const Envelope& envelope, Emitter& out) = 0;

  // Progress, a Gap, or at last End.
  virtual void TakeMark(Item mark, Emitter& out) = 0;

  // As for a Filter.
  virtual void Tick(Emitter& /*out*/) {}
  virtual void Inherit(RowSink& /*previous*/) {}
  virtual void Abandon(Emitter& /*out*/) {}
};

// Emits one result for each row, and passes marks on.
std::unique_ptr<RowSink> MakeProjectSink(Project project);

}  // namespace dquob

#endif  // DQUOB_QUERY_OPERATORS_ROW_SINK_H_
