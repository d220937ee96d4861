#include "query/state/held_row.h"

#include <algorithm>
#include <functional>

#include "schemas/trusted_record.h"

namespace dquob {
namespace {

using expr::Value;

// `value` as it lies in `to`, a copy of `from`; or unchanged, if it is not in `from`.
Value Moved(const Value& value, expr::Kind kind, Bytes from, Bytes to) {
  // Nothing lies at a record's first byte, but an empty vector can lie at its end.
  const std::less<> before;
  if (!before(from.data(), value.address()) || before(from.data() + from.size(), value.address())) {
    return value;
  }
  const auto move = [&](const uint8_t* at) { return to.data() + (at - from.data()); };
  if (kind == expr::Kind::kObject) return Value::At(move(value.address()));
  if (kind == expr::Kind::kUnion) return Value::Union(value.tag(), move(value.address()));
  return Value::Vector(move(value.address()), value.length(),
                       value.tags() != nullptr ? move(value.tags()) : nullptr);
}

}  // namespace

bool AnyLiesInRecord(std::span<const expr::Kind> kinds) {
  return !std::ranges::all_of(kinds, expr::IsComparable);
}

void HeldRow::Keep(std::span<const Event* const> events, std::span<const Value> values,
                   std::span<const expr::Kind> kinds) {
  values_.assign(values.begin(), values.end());
  size_t text_bytes = 0;
  for (size_t i = 0; i < values.size(); ++i) {
    if (kinds[i] == expr::Kind::kText) text_bytes += values[i].length();
  }
  text_.resize(text_bytes);
  char* next = text_.data();
  for (size_t i = 0; i < values.size(); ++i) {
    if (kinds[i] != expr::Kind::kText || values[i].null()) continue;
    values_[i] = Value::Text({next, values[i].length()});
    next = std::ranges::copy(values[i].text(), next).out;
  }
  events_.resize(events.size());
  for (size_t at = 0; at < events.size(); ++at) {
    Event& kept = events_[at] = events[at] != nullptr ? *events[at] : Event();
    if (events[at] == nullptr) continue;
    // One small record could otherwise keep alive a whole batch, which no budget has counted.
    TrustedRecord::Unbatch(kept.record);
    for (size_t i = 0; i < values.size(); ++i) {
      if (IsComparable(kinds[i])) continue;
      values_[i] = Moved(values_[i], kinds[i], events[at]->record.bytes(), kept.record.bytes());
    }
  }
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
