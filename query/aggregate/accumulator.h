#ifndef DQUOB_QUERY_AGGREGATE_ACCUMULATOR_H_
#define DQUOB_QUERY_AGGREGATE_ACCUMULATOR_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <variant>

#include "query/aggregate/plan.h"
#include "query/expr/type.h"
#include "query/expr/value.h"

namespace dquob::aggregate {

// The state of one call in one group, for any function but first and last.
class Accumulator {
 public:
  explicit Accumulator(const Call& call);

  // Skips NULL.
  void Add(const expr::Value& value);

  // Text is valid until the next Add.
  expr::Value Result() const;

  // What it holds outside itself.
  size_t ExtraBytes() const;

 private:
  struct Count {};
  // Of what is held as an integer. It would take 2^63 rows to overflow.
  struct ExactSum {
    Wide total = 0;
  };
  // Neumaier's summation.
  struct RealSum {
    double total = 0;
    double lost = 0;  // What rounding has taken from `total`.
  };
  // Welford's method, on the distances from the first value, so that large values that lie close
  // together keep their differences.
  struct Spread {
    expr::Value origin;
    double mean = 0;
    double squares = 0;
  };
  struct Extreme {
    expr::Value best;
  };
  struct TextExtreme {
    std::string best;
  };

  static void Fold(Count& /*state*/, const expr::Value& /*value*/) {}
  void Fold(ExactSum& state, const expr::Value& value) const;
  static void Fold(RealSum& state, const expr::Value& value);
  void Fold(Spread& state, const expr::Value& value) const;
  void Fold(Extreme& state, const expr::Value& value) const;
  void Fold(TextExtreme& state, const expr::Value& value) const;

  expr::Value Finish(const Count& state) const;
  expr::Value Finish(const ExactSum& state) const;
  expr::Value Finish(const RealSum& state) const;
  expr::Value Finish(const Spread& state) const;
  static expr::Value Finish(const Extreme& state);
  static expr::Value Finish(const TextExtreme& state);

  bool Beats(const expr::Value& value, const expr::Value& best) const;

  std::variant<Count, ExactSum, RealSum, Spread, Extreme, TextExtreme> state_;
  uint64_t count_ = 0;  // Of the values that have been added.
  Function function_;
  expr::Kind kind_;  // Of the argument.
};

}  // namespace dquob::aggregate

#endif  // DQUOB_QUERY_AGGREGATE_ACCUMULATOR_H_
