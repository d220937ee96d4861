#include "query/join/deadline_reader.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <span>

#include "query/expr/numbers.h"

namespace dquob::join {
namespace {

Wide AddUp(const Deadline::Sum& sum, std::span<const expr::Value> values) {
  // A user's function has failed. The join reports that when it tests the condition.
  if (values.empty()) return kUnbounded;
  Wide total = sum.constant;
  for (size_t i = 0; i < values.size(); ++i) {
    const expr::Kind kind = sum.values[i]->kind();
    if (values[i].null() || (IsFloating(kind) && std::isnan(values[i].real()))) return -kUnbounded;
    const Wide value =
        IsFloating(kind)
            ? static_cast<Wide>(std::clamp(std::floor(values[i].real()), -0x1p90, 0x1p90))
            : expr::ToWide(values[i], kind);
    total += sum.signs[i] * value;
  }
  return std::max(total, -kUnbounded);
}

}  // namespace

DeadlineReader::DeadlineReader(const Deadline& deadline) : deadline_(deadline) {
  for (const Deadline::Sum& sum : deadline.sums) values_.emplace_back(sum.values);
}

[[gnu::noinline]] Wide DeadlineReader::Read(const expr::Row& row) {
  Wide least = kUnbounded;
  for (size_t i = 0; i < values_.size(); ++i) {
    least = std::min(least, AddUp(deadline_.sums[i], values_[i].Evaluate(row)));
  }
  return least;
}

}  // namespace dquob::join
