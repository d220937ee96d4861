#ifndef DQUOB_QUERY_OPERATORS_UNNEST_H_
#define DQUOB_QUERY_OPERATORS_UNNEST_H_

#include <cstddef>
#include <memory>
#include <vector>

#include "query/operators/row_sink.h"

namespace dquob {

// One call of unnest().
struct Unnesting {
  expr::NodePtr sequence;
  // Where Row::supplied holds a kVector itself, and each element of a kArray.
  size_t slot = 0;
};

struct UnnestPlan {
  std::vector<Unnesting> calls;
  size_t position_slot = 0;  // Holds the element's position, from 0.
  size_t slots = 0;          // The length of Row::supplied.
};

// Passes on each row once for each element of its longest sequence.
std::unique_ptr<RowSink> MakeUnnest(UnnestPlan plan, std::unique_ptr<RowSink> next);

}  // namespace dquob

#endif  // DQUOB_QUERY_OPERATORS_UNNEST_H_
