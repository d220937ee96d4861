#include "query/aggregate/group.h"

#include <algorithm>
#include <utility>

namespace dquob::aggregate {

Layout::Layout(std::span<const Call> calls) {
  constexpr size_t kAlignment = alignof(std::max_align_t);
  size_t inputs = 0;
  for (const Call& call : calls) {
    const Part& part = parts_.emplace_back(Part{MakeAggregator(call), bytes_, inputs});
    bytes_ += (part.aggregator->state_bytes() + kAlignment - 1) / kAlignment * kAlignment;
    inputs += call.Inputs().size();
    growth_ = std::max(growth_, part.aggregator->growth());
  }
}

Group::Group(const Layout& layout) : layout_(&layout) {
  if (layout.parts_.empty()) return;
  states_ = std::make_unique_for_overwrite<std::byte[]>(layout.bytes_);
  for (const Layout::Part& part : layout.parts_) part.aggregator->Init(&states_[part.state]);
}

Group& Group::operator=(Group&& other) noexcept {
  std::swap(layout_, other.layout_);
  states_.swap(other.states_);
  rows_ = other.rows_;
  return *this;
}

Group::~Group() {
  if (states_ == nullptr) return;
  for (const Layout::Part& part : layout_->parts_) part.aggregator->Destroy(&states_[part.state]);
}

void Group::Merge(const Group& later) {
  rows_ += later.rows_;
  for (const Layout::Part& part : layout_->parts_) {
    part.aggregator->Merge(&states_[part.state], &later.states_[part.state]);
  }
}

void Group::Finish(Results& results) {
  for (const Layout::Part& part : layout_->parts_) {
    part.aggregator->Finish(&states_[part.state], results);
  }
}

void Group::Reset() {
  rows_ = 0;
  for (const Layout::Part& part : layout_->parts_) {
    part.aggregator->Destroy(&states_[part.state]);
    part.aggregator->Init(&states_[part.state]);
  }
}

size_t Group::ExtraBytes() const {
  size_t bytes = layout_->bytes_;
  if (layout_->growth_ == Aggregator::Growth::kNone) return bytes;
  for (const Layout::Part& part : layout_->parts_) {
    bytes += part.aggregator->ExtraBytes(&states_[part.state]);
  }
  return bytes;
}

}  // namespace dquob::aggregate
