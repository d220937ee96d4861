#ifndef DQUOB_QUERY_AGGREGATE_CALL_H_
#define DQUOB_QUERY_AGGREGATE_CALL_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "query/expr/tree.h"
#include "query/state/key.h"

namespace dquob::aggregate {

enum class Function : uint8_t {
  kCount,        // Of the rows whose argument is true.
  kCountIf,      // The same, but NULL if every argument is.
  kCountValues,  // Of the rows whose argument is not NULL.
  kSum,
  kAvg,
  kMin,
  kMax,
  kStddev,
  kStddevPop,
  kVariance,
  kVariancePop,
  kCorr,
  kCovariance,
  kCovariancePop,
  // By the rows' events. One call may have several arguments, which are taken from one row.
  kFirst,
  kLast,
  // By `order`, and then by the order in which the rows come.
  kLeast,
  kGreatest,
  kQuantileCont,
  kQuantileDisc,
  kApproxQuantile,
  kApproxDistinct,
  kStringAgg,
  kList,
  kAssemble,  // Its arguments are the block, its start and the whole shape.
};

// One use of an aggregate.
struct Call {
  // What is computed for each row: the arguments, the values of `order`, and any filter.
  expr::Nodes Inputs() const;

  Function function = Function::kCount;
  expr::Nodes arguments;
  std::vector<SortKey> order;
  expr::NodePtr filter;  // May be null.
  bool distinct = false;
  // For those that pick a row: whether rows are passed over for a NULL argument, or a NULL key.
  bool skips_null = false;
  bool skips_null_key = false;
  bool later_wins = false;  // Among rows that tie.
  double fraction = 0;      // Of a quantile.
  std::string separator;
  expr::ValueType type;  // Of the result.
  // Where its result goes in Row::supplied. kFirst and kLast have one for each argument.
  std::vector<size_t> slots;
};

}  // namespace dquob::aggregate

#endif  // DQUOB_QUERY_AGGREGATE_CALL_H_
