// What a condition says about the distance between the clocks of two inputs.
#ifndef DQUOB_QUERY_JOIN_BOUNDS_H_
#define DQUOB_QUERY_JOIN_BOUNDS_H_

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "query/expr/scope.h"
#include "query/expr/tree.h"
#include "query/join/plan.h"

namespace dquob::join {

// `to - from <= most`, where the clocks are those of two inputs.
struct Bound {
  Clock from;
  Clock to;
  Wide most = 0;
};

struct FoundBounds {
  std::vector<Bound> bounds;  // All hold wherever the condition is true.
  bool exact = false;         // Whether the condition says nothing more than they do.
};

FoundBounds FindBounds(const expr::NodePtr& condition, const expr::Scope& scope);

// The clock that `node` is, if it is one.
std::optional<Clock> ClockOf(const expr::Node& node, const expr::Scope& scope);

// A set of bounds, and what follows from them through other inputs.
class Distances {
 public:
  explicit Distances(size_t inputs);

  void Add(const Bound& bound);
  void Close();

  Band Between(Clock left, Clock right) const;

 private:
  size_t At(Clock from, Clock to) const { return from.position() * clocks_ + to.position(); }

  size_t clocks_;
  std::vector<Wide> most_;
};

}  // namespace dquob::join

#endif  // DQUOB_QUERY_JOIN_BOUNDS_H_
