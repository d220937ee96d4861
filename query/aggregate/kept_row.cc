#include "query/aggregate/kept_row.h"

#include <algorithm>
#include <functional>
#include <tuple>

#include "query/aggregate/key.h"
#include "schemas/trusted_record.h"

namespace dquob::aggregate {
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

KeptRow::Place KeptRow::Place::Of(const Event* event) {
  if (event == nullptr) return {};
  const Envelope& envelope = event->envelope;
  return {true, envelope.producer.epoch(), envelope.sequence, envelope.time_ns};
}

std::strong_ordering KeptRow::Place::Compare(const Place& other) const {
  if (present != other.present) return present <=> other.present;
  if (epoch == other.epoch) return sequence <=> other.sequence;
  return std::tie(time_ns, sequence) <=> std::tie(other.time_ns, other.sequence);
}

void KeptRow::Offer(const Picks& picks, const Contribution& row) {
  const auto wanted = picks.last ? std::strong_ordering::greater : std::strong_ordering::less;
  if (places_.empty() || Compare(picks, row) == wanted) Keep(picks, row);
}

std::strong_ordering KeptRow::Compare(const Picks& picks, const Contribution& row) const {
  auto order = std::strong_ordering::equal;
  for (size_t i = 0; std::is_eq(order) && i < places_.size(); ++i) {
    order = Place::Of(row.events[i]).Compare(places_[i]);
  }
  for (size_t i = 0; std::is_eq(order) && i < values_.size(); ++i) {
    const auto [call, kind] = picks.picks[i];
    if (IsComparable(kind)) order = Order(row.arguments[call], values_[i], kind);
  }
  for (size_t i = 0; std::is_eq(order) && i < records_.size(); ++i) {
    if (row.events[i] == nullptr) continue;
    const Bytes a = row.events[i]->record.bytes();
    const Bytes b = records_[i].bytes();
    order = std::lexicographical_compare_three_way(a.begin(), a.end(), b.begin(), b.end());
  }
  return order;
}

void KeptRow::Keep(const Picks& picks, const Contribution& row) {
  places_.resize(row.events.size());
  for (size_t i = 0; i < places_.size(); ++i) places_[i] = Place::Of(row.events[i]);
  values_.resize(picks.picks.size());
  for (size_t i = 0; i < values_.size(); ++i) {
    values_[i] = row.arguments[picks.picks[i].call];
    if (picks.picks[i].kind != expr::Kind::kText || values_[i].null()) continue;
    texts_.resize(values_.size());
    texts_[i] = values_[i].text();
    values_[i] = Value::Text(texts_[i]);
  }
  if (picks.in_place) KeepRecords(picks, row);
}

void KeptRow::KeepRecords(const Picks& picks, const Contribution& row) {
  records_.assign(row.events.size(), Record());
  for (size_t input = 0; input < records_.size(); ++input) {
    if (row.events[input] == nullptr) continue;
    const Record& original = row.events[input]->record;
    Record& kept = records_[input] = original;
    // One small record could otherwise keep alive a whole batch, which no budget has counted.
    TrustedRecord::Unbatch(kept);
    for (size_t i = 0; i < values_.size(); ++i) {
      const expr::Kind kind = picks.picks[i].kind;
      if (!IsComparable(kind)) values_[i] = Moved(values_[i], kind, original.bytes(), kept.bytes());
    }
  }
}

size_t KeptRow::HeldBytes() const {
  size_t bytes = sizeof(*this) + places_.size() * sizeof(Place) + values().size_bytes();
  for (const std::string& text : texts_) bytes += sizeof(std::string) + text.capacity();
  for (const Record& record : records_) {
    bytes += sizeof(Record) + (record ? record.bytes().size() : 0);
  }
  return bytes;
}

}  // namespace dquob::aggregate
