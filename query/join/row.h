// What a join holds. A row lives for as long as some entry uses it.
#ifndef DQUOB_QUERY_JOIN_ROW_H_
#define DQUOB_QUERY_JOIN_ROW_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <string>
#include <utility>

#include "dquob/item.h"
#include "query/expr/value.h"
#include "query/join/ordered.h"
#include "query/join/plan.h"

namespace dquob::join {

class Store;
class Window;
struct Bucket;
struct Use;

// One event of one input.
struct Row {
  Row(Event&& event, Window& window, uint64_t ordinal)
      : event(std::move(event)), window(&window), ordinal(ordinal) {}

  Event event;
  Window* window;
  uint64_t ordinal;         // Among the events of its input.
  uint32_t references = 1;  // Its uses, and whoever is working on it.
  bool held = false;        // Whether it is in its window's list.
  bool counted = false;     // As matched or evicted.
  bool spared = false;      // Whether it does not count towards the size of its window.
  Use* uses = nullptr;
  Row* older = nullptr;
  Row* newer = nullptr;
  const std::string* standing_key = nullptr;  // If it is the [LATEST] of that key.
};

// An entry's use of a row, in that row's list of them.
struct Use {
  Row* row = nullptr;  // Null for an absent input.
  Entry* entry = nullptr;
  Use* previous = nullptr;
  Use* next = nullptr;
};

// A tuple of rows that waits on one side of a stage. Its store lays out its links and uses.
struct Entry {
  Store* store = nullptr;
  Bucket* bucket = nullptr;  // Null if nothing can match it.
  Link in_bucket;
  bool matched = false;
  // If it waits for its pick: as WaitLog numbers them. In ONE TO ONE: its number of arrival.
  uint32_t cohort = 0;
};

// The rows being worked on, one for each input, in the forms that expressions and results want.
class Tuple {
 public:
  explicit Tuple(size_t inputs) : size_(inputs) { clocks_.fill(kAbsent); }

  // Null makes the input absent.
  void Set(size_t input, Row* row) {
    rows_[input] = row;
    if (row != nullptr) {
      events_[input] = &row->event;
      inputs_[input] = expr::RowInput::Of(row->event);
      clocks_[2 * input] = row->event.envelope.time_ns;
      clocks_[2 * input + 1] = row->event.envelope.step;
    } else {
      events_[input] = nullptr;
      inputs_[input] = {};
      clocks_[2 * input] = clocks_[2 * input + 1] = kAbsent;
    }
  }

  Row* operator[](size_t input) const { return rows_[input]; }
  // The clock of an absent input reads as the greatest value.
  int64_t operator[](Clock clock) const { return clocks_[clock.position()]; }
  int64_t AtPosition(size_t position) const { return clocks_[position]; }

  expr::Row row() const { return {.inputs = {inputs_.data(), size_}}; }
  std::span<const Event* const> events() const { return {events_.data(), size_}; }

 private:
  static constexpr int64_t kAbsent = std::numeric_limits<int64_t>::max();

  size_t size_;
  std::array<Row*, kMaxJoinInputs> rows_{};
  std::array<const Event*, kMaxJoinInputs> events_{};
  std::array<expr::RowInput, kMaxJoinInputs> inputs_{};
  std::array<int64_t, 2 * kMaxJoinInputs> clocks_;  // By position.
};

}  // namespace dquob::join

#endif  // DQUOB_QUERY_JOIN_ROW_H_
