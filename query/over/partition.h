#ifndef DQUOB_QUERY_OVER_PARTITION_H_
#define DQUOB_QUERY_OVER_PARTITION_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "query/aggregate/group.h"
#include "query/over/plan.h"
#include "query/state/held_row.h"

namespace dquob::over {

struct WindowRow {
  std::string_view keys() const { return {order.data(), key_bytes}; }

  HeldRow inputs;  // Those of each call in turn.
  HeldRow row;     // Its events and supplied values, while it waits for its results.
  Envelope envelope;
  std::string order;  // Its keys, as a KeyCodec gives them, and then any tie-break.
  size_t key_bytes = 0;
  expr::Value range;  // The first of them, if that is no text.
  uint64_t first_peer = 0;
  uint64_t peer_groups = 0;  // Up to and with its own.
  uint64_t bytes = 0;        // What it has been charged.
};
using RowPtr = std::unique_ptr<WindowRow>;

// What the partitions of one operator share.
struct Setup {
  explicit Setup(const Plan& plan);

  struct Use {
    size_t first_input = 0;
    std::shared_ptr<aggregate::Layout> layout;  // Of kAggregate.
  };

  const Plan& plan;
  Lookout lookout;
  std::vector<Use> uses;                // By call.
  std::vector<expr::Kind> input_kinds;  // Of WindowRow::inputs.
  std::vector<const Event*> events;     // Room for those of one row.
};

// Computes the calls for the rows of one partition, which it is given in order. Every method is
// given the setup of the same calls.
class Partition {
 public:
  explicit Partition(const Setup& setup);
  Partition(Partition&&) noexcept;
  ~Partition();

  void Push(RowPtr row);

  uint64_t waiting() const { return count_ - next_; }
  // The first that is waiting, and so on.
  WindowRow& Waiting(uint64_t skipped = 0) { return At(next_ + skipped); }

  // Sets the results of the first waiting row, which then waits no more. Every row that they depend
  // on must have been pushed. They are valid until the next call of any method.
  void Compute(Setup& setup, aggregate::Results& results);

  // Forgets the rows that no result will depend on. Gives the last of them for reuse, if any.
  RowPtr Trim(const Setup& setup, uint64_t& released_bytes);

  // What it holds outside itself, but for its rows.
  size_t ExtraBytes() const;
  uint64_t BytesOfRows() const;

 private:
  struct CallState;

  WindowRow& At(uint64_t position) { return *rows_[position - base_]; }
  // Where row `other` stands beside an edge of the frame of row `current`: -1, 0 or 1.
  int Side(const Setup& setup, uint64_t other, uint64_t current, const Edge& edge);
  // The first row from `at` on that is not before the edge, or with `past` that is after it.
  uint64_t Seek(const Setup& setup, const Frame& frame, const Edge& edge, bool past, uint64_t at);
  void Aggregate(Setup& setup, size_t call, aggregate::Results& results);
  void Feed(Setup& setup, size_t call, uint64_t position, aggregate::Group& group);
  expr::Value Shift(const Setup& setup, size_t call, aggregate::Results& results);
  expr::Value Rank(const Call& call);

  std::vector<RowPtr> rows_;  // From position `base_`. Those before `kept_` are null.
  uint64_t base_ = 0;
  uint64_t kept_ = 0;
  uint64_t next_ = 0;
  uint64_t count_ = 0;
  std::string last_order_;
  uint64_t first_peer_ = 0;
  uint64_t peer_groups_ = 0;
  std::vector<std::unique_ptr<CallState>> states_;  // By call, if any call has one.
};

}  // namespace dquob::over

#endif  // DQUOB_QUERY_OVER_PARTITION_H_
