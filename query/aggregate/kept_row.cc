#include "query/aggregate/kept_row.h"

#include <algorithm>
#include <tuple>

#include "query/aggregate/key.h"

namespace dquob::aggregate {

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
    const std::span<const uint8_t> a = row.events[i]->record.bytes();
    const std::span<const uint8_t> b = records_[i].bytes();
    order = std::lexicographical_compare_three_way(a.begin(), a.end(), b.begin(), b.end());
  }
  return order;
}

void KeptRow::Keep(const Picks& picks, const Contribution& row) {
  places_.resize(row.events.size());
  records_.resize(picks.in_place ? row.events.size() : 0);
  for (size_t i = 0; i < row.events.size(); ++i) {
    const Event* event = row.events[i];
    places_[i] = Place::Of(event);
    if (picks.in_place) records_[i] = event != nullptr ? event->record : Record();
  }
  values_.resize(picks.picks.size());
  for (size_t i = 0; i < values_.size(); ++i) {
    values_[i] = row.arguments[picks.picks[i].call];
    if (picks.picks[i].kind != expr::Kind::kText || values_[i].null()) continue;
    texts_.resize(values_.size());
    texts_[i] = values_[i].text();
    values_[i] = expr::Value::Text(texts_[i]);
  }
}

size_t KeptRow::Bytes() const {
  size_t bytes = sizeof(*this) + places_.size() * sizeof(Place) + values().size_bytes();
  for (const std::string& text : texts_) bytes += sizeof(std::string) + text.capacity();
  for (const Record& record : records_) {
    bytes += sizeof(Record) + (record ? record.bytes().size() : 0);
  }
  return bytes;
}

}  // namespace dquob::aggregate
