#include "query/operators/unnest.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "base/status.h"
#include "query/expr/array/array.h"
#include "query/expr/compiled.h"
#include "query/expr/event_budget.h"
#include "query/expr/paths.h"
#include "schemas/limit_table.h"

namespace dquob {
namespace {

expr::Nodes SequencesOf(const UnnestPlan& plan) {
  expr::Nodes sequences;
  for (const Unnesting& call : plan.calls) sequences.push_back(call.sequence);
  return sequences;
}

class Unnest final : public RowStage {
 public:
  Unnest(UnnestPlan plan, std::unique_ptr<RowSink> next_stage)
      : RowStage(std::move(next_stage)),
        plan_(std::move(plan)),
        values_(SequencesOf(plan_)),
        supplied_(plan_.slots) {}

  void TakeRow(const expr::Row& row, std::span<const Event* const> events, const Envelope& envelope,
               Emitter& out) override {
    const std::span<const expr::Value> sequences = values_.Evaluate(row);
    if (sequences.empty()) return next().TakeMark(FailureGap(values_.error()), out);
    std::ranges::copy(row.supplied, supplied_.begin());
    const size_t rows = Begin(sequences);
    expr::EventBudget* budget = expr::EventBudget::Current();
    for (size_t position = 0; position < rows; ++position) {
      if (budget != nullptr && !budget->MayMatch()) {
        return next().TakeMark(
            Gap{.reason = Gap::Reason::kEvicted,
                .count = rows - position,
                .detail = Cat("unnest() of one event passed a limit; raise ", LimitName("fan_out"),
                              " or ", LimitName("work_memory"))},
            out);
      }
      supplied_[plan_.position_slot] = expr::Value::Uint(position);
      for (Walk& walk : walks_)
        supplied_[walk.slot] = position < walk.count ? walk.Next() : expr::Value();
      next().TakeRow({row.inputs, supplied_}, events, envelope, out);
    }
  }

 private:
  struct Walk {
    expr::Value Next() {
      const expr::Value element = LoadElement(*array, cursor.Next(), type.element, holds_structs);
      return type.timestamp ? expr::TimeOrNull(element) : element;
    }

    size_t slot;
    const expr::Array* array;
    expr::Cursor cursor;
    size_t count;
    Type type;
    bool holds_structs;
  };

  // Gives the greatest length.
  size_t Begin(std::span<const expr::Value> sequences) {
    walks_.clear();
    size_t longest = 0;
    for (size_t i = 0; i < sequences.size(); ++i) {
      const auto& [node, slot] = plan_.calls[i];
      supplied_[slot] = sequences[i];
      if (sequences[i].null()) continue;
      size_t count = sequences[i].length();
      if (node->kind() == expr::Kind::kArray) {
        const expr::Array& array = ArrayOf(sequences[i]);
        const Type& type = node->type.stored;
        count = array.Count();
        walks_.push_back({slot, &array, expr::Cursor(array), count, type,
                          type.index >= 0 && IsStruct(node->type.model(), type.ElementType())});
      }
      longest = std::max(longest, count);
    }
    return longest;
  }

  const UnnestPlan plan_;
  expr::Values values_;
  std::vector<expr::Value> supplied_;
  std::vector<Walk> walks_;
};

}  // namespace

std::unique_ptr<RowSink> MakeUnnest(UnnestPlan plan, std::unique_ptr<RowSink> next) {
  return std::make_unique<Unnest>(std::move(plan), std::move(next));
}

}  // namespace dquob
