// Bound trees, compiled. Each object is used by one thread at a time, and stands alone.
//
// Evaluation fails only if a user function reports an error or a limit on work is passed. The
// operator then drops the row, and emits a Gap of Reason::kActionFailed with the error's message.
// What is inline-safe never fails.
#ifndef DQUOB_QUERY_EXPR_COMPILED_H_
#define DQUOB_QUERY_EXPR_COMPILED_H_

#include <memory>
#include <span>

#include "absl/status/status.h"
#include "channels/filter.h"
#include "query/expr/tree.h"
#include "query/expr/value.h"

namespace dquob::expr {

class Program;

class Condition {
 public:
  // `condition` is of Kind::kBool.
  explicit Condition(const NodePtr& condition);
  Condition(Condition&&) noexcept;
  Condition& operator=(Condition&&) noexcept;
  ~Condition();

  // Whether it is TRUE. After false, look at error().
  bool Test(const Row& row);

  // Why the last Test failed; OK if it did not.
  const absl::Status& error() const;

 private:
  std::unique_ptr<Program> program_;
};

// `condition` is inline-safe and reads at most one input, which may be any of its scope.
std::unique_ptr<Predicate> MakePredicate(const NodePtr& condition);

// Several values that are computed together, such as a key or the arguments of aggregates.
class Values {
 public:
  explicit Values(std::span<const NodePtr> values);
  Values(Values&&) noexcept;
  Values& operator=(Values&&) noexcept;
  ~Values();

  // One value for each node, valid until the next call and while the row's records live. Empty if
  // it failed.
  std::span<const Value> Evaluate(const Row& row);

  // Why the last Evaluate failed; OK if it did not.
  const absl::Status& error() const;

 private:
  std::unique_ptr<Program> program_;
};

}  // namespace dquob::expr

#endif  // DQUOB_QUERY_EXPR_COMPILED_H_
