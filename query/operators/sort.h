#ifndef DQUOB_QUERY_OPERATORS_SORT_H_
#define DQUOB_QUERY_OPERATORS_SORT_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "query/operators/row_sink.h"
#include "query/state/key.h"
#include "query/state/memory_budget.h"

namespace dquob {

// LIMIT and OFFSET.
struct RowRange {
  uint64_t offset = 0;
  std::optional<uint64_t> limit;
};

// Emits `project` of the rows in `range`, in order, at a clean end. Rows that tie keep their order,
// unless it `breaks_ties`. It emits no progress. When memory is spent, the last rows become a Gap.
std::unique_ptr<RowSink> MakeSort(const std::vector<SortKey>& keys, bool breaks_ties,
                                  RowRange range, Project project,
                                  std::shared_ptr<MemoryBudget> memory);

// Passes on the rows in `range` as they come, and then End.
std::unique_ptr<RowSink> MakeLimit(RowRange range, std::unique_ptr<RowSink> next);

}  // namespace dquob

#endif  // DQUOB_QUERY_OPERATORS_SORT_H_
