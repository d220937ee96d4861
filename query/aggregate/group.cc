#include "query/aggregate/group.h"

namespace dquob::aggregate {
namespace {

void PutPicks(const Picks& picks, const KeptRow& row, std::span<expr::Value> results) {
  for (size_t i = 0; i < picks.picks.size(); ++i) {
    results[picks.picks[i].call] = row.values().empty() ? expr::Value() : row.values()[i];
  }
}

}  // namespace

Layout::Layout(std::span<const Call> calls) {
  for (size_t i = 0; i < calls.size(); ++i) {
    const Call& call = calls[i];
    const expr::Kind kind = call.argument->kind();
    grows |= kind == expr::Kind::kText || !IsComparable(kind);
    if (call.function == Function::kFirst || call.function == Function::kLast) {
      Picks& side = call.function == Function::kFirst ? firsts : lasts;
      side.picks.push_back({i, kind});
      side.in_place |= !IsComparable(kind);
    } else {
      accumulated.push_back(i);
      blank.emplace_back(call);
    }
  }
}

Group::Group(const Layout& layout)
    : accumulators_(layout.blank),
      first_(layout.firsts.picks.empty() ? nullptr : std::make_unique<KeptRow>()),
      last_(layout.lasts.picks.empty() ? nullptr : std::make_unique<KeptRow>()) {}

void Group::Add(const Layout& layout, const Contribution& row) {
  ++rows_;
  for (size_t i = 0; i < accumulators_.size(); ++i) {
    accumulators_[i].Add(row.arguments[layout.accumulated[i]]);
  }
  if (first_) first_->Offer(layout.firsts, row);
  if (last_) last_->Offer(layout.lasts, row);
}

void Group::Results(const Layout& layout, std::span<expr::Value> results) const {
  for (size_t i = 0; i < accumulators_.size(); ++i) {
    results[layout.accumulated[i]] = accumulators_[i].Result();
  }
  if (first_) PutPicks(layout.firsts, *first_, results);
  if (last_) PutPicks(layout.lasts, *last_, results);
}

size_t Group::ExtraBytes() const {
  size_t bytes = (first_ ? first_->HeldBytes() : 0) + (last_ ? last_->HeldBytes() : 0);
  for (const Accumulator& accumulator : accumulators_) {
    bytes += sizeof(accumulator) + accumulator.ExtraBytes();
  }
  return bytes;
}

}  // namespace dquob::aggregate
