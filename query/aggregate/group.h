#ifndef DQUOB_QUERY_AGGREGATE_GROUP_H_
#define DQUOB_QUERY_AGGREGATE_GROUP_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "query/aggregate/accumulator.h"
#include "query/aggregate/kept_row.h"
#include "query/aggregate/plan.h"
#include "query/expr/value.h"

namespace dquob::aggregate {

// How each group of an operator computes the calls.
struct Layout {
  explicit Layout(std::span<const Call> calls);

  // For the calls that accumulate: their positions, and their states before any row.
  std::vector<size_t> accumulated;
  std::vector<Accumulator> blank;
  Picks firsts;
  Picks lasts{.last = true};
  bool grows = false;  // Whether a group's size can change after its first row.
};

// What is known of the rows that share a window and a key. Every call is given the same layout.
class Group {
 public:
  explicit Group(const Layout& layout);

  void Add(const Layout& layout, const Contribution& row);

  // Sets one value for each call, valid until the group changes.
  void Results(const Layout& layout, std::span<expr::Value> results) const;

  uint64_t rows() const { return rows_; }
  // What it holds outside itself.
  size_t ExtraBytes() const;

 private:
  uint64_t rows_ = 0;
  std::vector<Accumulator> accumulators_;
  std::unique_ptr<KeptRow> first_;  // Null if no call wants it.
  std::unique_ptr<KeptRow> last_;
};

}  // namespace dquob::aggregate

#endif  // DQUOB_QUERY_AGGREGATE_GROUP_H_
