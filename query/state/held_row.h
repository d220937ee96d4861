#ifndef DQUOB_QUERY_STATE_HELD_ROW_H_
#define DQUOB_QUERY_STATE_HELD_ROW_H_

#include <cstddef>
#include <span>
#include <vector>

#include "dquob/item.h"
#include "query/expr/type.h"
#include "query/expr/value.h"

namespace dquob {

// Events and values that outlive the call that brought them. Moving it leaves the values valid.
class HeldRow {
 public:
  HeldRow() = default;
  HeldRow(HeldRow&&) = default;
  HeldRow& operator=(HeldRow&&) = default;

  // Replaces what it held. `kinds` has at least one kind for each value. Text and arrays are
  // copied; a table or vector must lie in one of `events`, of which any may be null. It keeps the
  // first `required` of those, and any other in which a value lies.
  void Keep(std::span<const Event* const> events, size_t required,
            std::span<const expr::Value> values, std::span<const expr::Kind> kinds);

  // One that was null has no record.
  std::span<const Event> events() const { return events_; }
  std::span<const expr::Value> values() const { return values_; }
  // What it holds outside itself.
  size_t ExtraBytes() const;

 private:
  const Event& Add(const Event* event);

  std::vector<Event> events_;
  std::vector<expr::Value> values_;
  std::vector<char> text_;
};

}  // namespace dquob

#endif  // DQUOB_QUERY_STATE_HELD_ROW_H_
