#include "query/state/held_row.h"

#include <algorithm>
#include <functional>
#include <new>

#include "query/expr/array/array.h"
#include "schemas/trusted_record.h"

namespace dquob {
namespace {

using expr::Value;

bool LiesIn(const Value& value, Bytes record) {
  // Nothing lies at a record's first byte, but an empty vector can lie at its end.
  const std::less<> before;
  return before(record.data(), value.address()) &&
         !before(record.data() + record.size(), value.address());
}

// `value` as it lies in `to`, a copy of `from`.
Value Moved(const Value& value, expr::Kind kind, Bytes from, Bytes to) {
  const auto move = [&](const uint8_t* at) { return to.data() + (at - from.data()); };
  if (kind == expr::Kind::kObject) return Value::At(move(value.address()));
  if (kind == expr::Kind::kUnion) return Value::Union(value.tag(), move(value.address()));
  return Value::Vector(move(value.address()), value.length(),
                       value.tags() != nullptr ? move(value.tags()) : nullptr);
}

// What CopyArray takes, which leaves the next copy aligned.
size_t CopyBytes(const Value& value) {
  const expr::Array& array = ArrayOf(value);
  constexpr size_t kAlignment = alignof(expr::Array);
  return sizeof(array) +
         (array.Count() * array.element_size + kAlignment - 1) / kAlignment * kAlignment;
}

Value CopyArray(const Value& value, char* room) {
  auto* copy = new (room) expr::Array(ArrayOf(value));
  auto* elements = reinterpret_cast<uint8_t*>(copy + 1);
  expr::Cursor(*copy).Copy(copy->Count(), elements);
  copy->data = elements;
  copy->LayOut(static_cast<ptrdiff_t>(copy->element_size));
  return Value::At(copy);
}

}  // namespace

void HeldRow::Keep(std::span<const Event* const> events, size_t required,
                   std::span<const Value> values, std::span<const expr::Kind> kinds) {
  values_.assign(values.begin(), values.end());
  size_t array_bytes = 0;
  size_t text_bytes = 0;
  for (size_t i = 0; i < values.size(); ++i) {
    if (kinds[i] == expr::Kind::kText) text_bytes += values[i].length();
    if (kinds[i] == expr::Kind::kArray && !values[i].null()) array_bytes += CopyBytes(values[i]);
  }
  text_.resize(array_bytes + text_bytes);
  char* next = text_.data();
  for (size_t i = 0; array_bytes > 0 && i < values.size(); ++i) {
    if (kinds[i] != expr::Kind::kArray || values[i].null()) continue;
    values_[i] = CopyArray(values[i], next);
    next += CopyBytes(values[i]);
  }
  for (size_t i = 0; i < values.size(); ++i) {
    if (kinds[i] != expr::Kind::kText || values[i].null()) continue;
    values_[i] = Value::Text({next, values[i].length()});
    next = std::ranges::copy(values[i].text(), next).out;
  }
  events_.clear();
  for (const Event* event : events.first(required)) Add(event);
  for (size_t i = 0; i < values.size(); ++i) {
    if (IsComparable(kinds[i]) || kinds[i] == expr::Kind::kArray || values[i].null()) continue;
    const auto holds = [&](const Event* event) {
      return event != nullptr && LiesIn(values[i], event->record.bytes());
    };
    const auto holder = std::ranges::find_if(events, holds);
    if (holder == events.end()) continue;
    const auto at = static_cast<size_t>(holder - events.begin());
    const Event& kept = at < required ? events_[at] : Add(*holder);
    values_[i] = Moved(values[i], kinds[i], (*holder)->record.bytes(), kept.record.bytes());
  }
}

const Event& HeldRow::Add(const Event* event) {
  if (event == nullptr) return events_.emplace_back();
  // One small record could otherwise keep alive a whole batch, which no budget has counted.
  TrustedRecord::Unbatch(events_.emplace_back(*event).record);
  return events_.back();
}

size_t HeldRow::ExtraBytes() const {
  // A record's anchor, and the allocator's own use.
  constexpr size_t kRecordOverhead = 64;
  size_t bytes = values_.capacity() * sizeof(Value) + text_.capacity();
  for (const Event& event : events_) {
    bytes += sizeof(Event) + (event.record ? event.record.bytes().size() + kRecordOverhead : 0);
  }
  return bytes;
}

}  // namespace dquob
