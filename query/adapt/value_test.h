#ifndef DQUOB_QUERY_ADAPT_VALUE_TEST_H_
#define DQUOB_QUERY_ADAPT_VALUE_TEST_H_

#include <optional>
#include <vector>

#include "query/adapt/histogram.h"
#include "query/expr/tree.h"

namespace dquob {

// A condition that only compares one number with constants, such as `array_max(v) BETWEEN 1 AND 5`,
// in the form in which a histogram of that number can tell how often it holds.
class ValueTest {
 public:
  static std::optional<ValueTest> Of(const expr::Node& condition);

  // The number.
  const expr::NodePtr& operand() const { return operand_; }
  double Selectivity(const Histogram& values) const;

 private:
  expr::NodePtr operand_;
  std::vector<double> cuts_;  // The constants, in order.
  std::vector<bool> holds_;   // Below the first cut, at it, between it and the next, and so on.
};

// `value` is a number of `kind`, or NULL, which gives NaN.
double ToDouble(const expr::Value& value, expr::Kind kind);

}  // namespace dquob

#endif  // DQUOB_QUERY_ADAPT_VALUE_TEST_H_
