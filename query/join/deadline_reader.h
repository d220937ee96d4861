#ifndef DQUOB_QUERY_JOIN_DEADLINE_READER_H_
#define DQUOB_QUERY_JOIN_DEADLINE_READER_H_

#include <vector>

#include "query/expr/compiled.h"
#include "query/join/plan.h"

namespace dquob::join {

// A Deadline, compiled.
class DeadlineReader {
 public:
  // `deadline` outlives it.
  explicit DeadlineReader(const Deadline& deadline);

  // The last value of the other side's clock that `row` can match. It is -kUnbounded if a NULL
  // leaves it no match, and kUnbounded if nothing is known.
  Wide Read(const expr::Row& row);

 private:
  const Deadline& deadline_;
  std::vector<expr::Values> values_;  // By sum.
};

}  // namespace dquob::join

#endif  // DQUOB_QUERY_JOIN_DEADLINE_READER_H_
