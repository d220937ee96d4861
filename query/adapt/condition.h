#ifndef DQUOB_QUERY_ADAPT_CONDITION_H_
#define DQUOB_QUERY_ADAPT_CONDITION_H_

#include <memory>
#include <span>
#include <string>

#include "absl/status/status.h"
#include "query/compiler.h"
#include "query/expr/bind.h"
#include "query/expr/value.h"

namespace dquob {

// The AND of some terms, for an operator on a worker. It samples them, and follows their ordering.
// One thread uses it at a time.
//
// The order affects neither the answer nor the Gaps: a row fails only if a term fails on it and no
// movable term rejects it.
class AdaptiveCondition {
 public:
  // Adds its ordering to `rule`. `place` is as in Ordering::Info.
  AdaptiveCondition(std::span<const expr::Term> terms, std::string place, CompiledRule& rule);
  AdaptiveCondition(AdaptiveCondition&&) noexcept;
  AdaptiveCondition& operator=(AdaptiveCondition&&) noexcept;
  ~AdaptiveCondition();

  // As for expr::Condition.
  bool Test(const expr::Row& row);
  const absl::Status& error() const;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace dquob

#endif  // DQUOB_QUERY_ADAPT_CONDITION_H_
