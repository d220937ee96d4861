#ifndef DQUOB_QUERY_AGGREGATE_GROUP_IO_H_
#define DQUOB_QUERY_AGGREGATE_GROUP_IO_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "query/aggregate/group.h"
#include "query/aggregate/plan.h"
#include "query/expr/compiled.h"
#include "query/operators/loss_report.h"
#include "query/operators/row_sink.h"
#include "query/state/key.h"

namespace dquob::aggregate {

inline constexpr LossReport::Words kAggregateWords{"an aggregate", "groups"};

// What every aggregating operator does at its two ends: it reads keys and arguments from rows, and
// makes rows of finished groups.
class GroupIo {
 public:
  // Valid until the next Read.
  struct Input {
    std::string_view key;
    Contribution row;
  };

  // `next` must outlive it.
  GroupIo(const Plan& plan, RowSink& next);

  // Nothing if the evaluation fails, for which it emits a Gap.
  std::optional<Input> Read(const expr::Row& row, std::span<const Event* const> events,
                            const Envelope& envelope, Emitter& out);

  void SetWindow(Wide start, Wide end);
  // Passes the group on if it meets HAVING, with the sequence number and producer filled in.
  void Emit(std::string_view key, Group& group, Envelope envelope, Emitter& out);

  void Inherit(const GroupIo& previous);

 private:
  RowSink& next_;
  size_t keys_;
  expr::Values values_;  // The keys, and then the inputs of each call.
  std::optional<expr::Condition> having_;
  KeyCodec codec_;
  Results results_;
  std::vector<const Event*> anchors_;
  std::optional<Producer> producer_;  // That of the first row.
  uint64_t read_ = 0;
  uint64_t emitted_ = 0;
};

}  // namespace dquob::aggregate

#endif  // DQUOB_QUERY_AGGREGATE_GROUP_IO_H_
