#ifndef DQUOB_QUERY_AGGREGATE_GROUP_H_
#define DQUOB_QUERY_AGGREGATE_GROUP_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "query/aggregate/aggregator.h"

namespace dquob::aggregate {

// Where the state of each of some calls lies in a group. After a change of parameters, a layout of
// the same calls may be assigned to it.
class Layout {
 public:
  explicit Layout(std::span<const Call> calls);

  // The greatest among the calls.
  Aggregator::Growth growth() const { return growth_; }

 private:
  friend class Group;

  struct Part {
    std::unique_ptr<Aggregator> aggregator;
    size_t state = 0;
    size_t first_input = 0;
  };

  std::vector<Part> parts_;
  size_t bytes_ = 0;
  Aggregator::Growth growth_ = Aggregator::Growth::kNone;
};

// What is known of some rows, such as those that share a window and a key.
class Group {
 public:
  // `layout` must outlive it.
  explicit Group(const Layout& layout);
  Group(Group&& other) noexcept = default;
  Group& operator=(Group&& other) noexcept;
  ~Group();

  // The row has the inputs of each call in turn.
  void Add(const Contribution& row) {
    ++rows_;
    for (const Layout::Part& part : layout_->parts_) {
      part.aggregator->Update(&states_[part.state],
                              {row.events, row.inputs + part.first_input, row.arrival});
    }
  }
  void Merge(const Group& later);
  void Finish(Results& results);
  // Forgets its rows.
  void Reset();

  uint64_t rows() const { return rows_; }
  // What it holds outside itself.
  size_t ExtraBytes() const;

 private:
  const Layout* layout_;
  std::unique_ptr<std::byte[]> states_;
  uint64_t rows_ = 0;
};

}  // namespace dquob::aggregate

#endif  // DQUOB_QUERY_AGGREGATE_GROUP_H_
