#include "query/aggregate/bind_arrays.h"

#include <algorithm>
#include <span>

#include "base/status.h"
#include "query/expr/array/axes.h"
#include "query/expr/array/hooks.h"
#include "query/expr/array/nodes.h"

namespace dquob::aggregate {

expr::Fold FoldOf(Function function) {
  if (function == Function::kSum) return expr::Fold::kSum;
  if (function == Function::kAvg) return expr::Fold::kMean;
  return function == Function::kMin ? expr::Fold::kMin : expr::Fold::kMax;
}

absl::Status BindArrayTotal(const expr::Context& context, std::string_view who, Call& call) {
  expr::NodePtr& array = call.arguments[0];
  DQUOB_ASSIGN_OR_RETURN(array, ExpectScalars(context, array, who));
  array = Shaped(array);
  if (call.function == Function::kSum && HoldsTimes(*array)) {
    return context.Error(array->span, who, " cannot add timestamps; subtract one first, as in ",
                         "v - v[0]");
  }
  call.type = ArrayType(FoldedType(FoldOf(call.function), array->type.element()), array->type.rank);
  return absl::OkStatus();
}

absl::Status BindAssembly(const expr::Context& context, Call& call) {
  expr::NodePtr& block = call.arguments[0];
  DQUOB_ASSIGN_OR_RETURN(block, ExpectScalars(context, block, "assemble()"));
  block = Shaped(block);
  size_t rank = block->type.rank;
  for (expr::NodePtr& list : std::span(call.arguments).subspan(1)) {
    DQUOB_ASSIGN_OR_RETURN(list, ExpectIntegers(context, list, "assemble()"));
    const size_t own = FixedLength(*list);
    if (own > expr::kMaxRank ||
        (own != expr::kUnknownRank && rank != expr::kUnknownRank && own != rank)) {
      return context.Error(list->span, "assemble() needs a start and a shape with one integer for ",
                           "each axis of the block; use reshape() to give the block its axes");
    }
    rank = std::max(rank, own);
  }
  call.type = ArrayType(block->type.element(), static_cast<uint32_t>(rank));
  return absl::OkStatus();
}

}  // namespace dquob::aggregate
