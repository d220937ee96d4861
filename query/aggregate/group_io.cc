#include "query/aggregate/group_io.h"

#include <algorithm>

#include "query/expr/event_budget.h"

namespace dquob::aggregate {
namespace {

expr::Nodes KeysAndInputs(const Plan& plan) {
  expr::Nodes nodes = plan.keys;
  for (const Call& call : plan.calls) std::ranges::copy(call.Inputs(), std::back_inserter(nodes));
  return nodes;
}

}  // namespace

GroupIo::GroupIo(const Plan& plan, RowSink& next)
    : next_(next),
      keys_(plan.keys.size()),
      values_(KeysAndInputs(plan)),
      codec_(KindsOf(plan.keys)) {
  if (plan.having) having_.emplace(plan.having);
  size_t width = kFirstKeySlot + keys_;
  for (const Call& call : plan.calls) width = std::max(width, call.slots.back() + 1);
  results_.values.resize(width);
}

std::optional<GroupIo::Input> GroupIo::Read(const expr::Row& row,
                                            std::span<const Event* const> events,
                                            const Envelope& envelope, Emitter& out) {
  if (!producer_) producer_ = envelope.producer;
  const std::span<const expr::Value> values = values_.Evaluate(row);
  if (values.empty() && !values_.error().ok()) {
    next_.TakeMark(FailureGap(values_.error()), out);
    return std::nullopt;
  }
  return Input{codec_.Encode(values.first(keys_)), {events, values.data() + keys_, read_++}};
}

void GroupIo::SetWindow(Wide start, Wide end) {
  results_.values[kWindowStartSlot] = expr::Value::Int(expr::Saturate(start));
  results_.values[kWindowEndSlot] = expr::Value::Int(expr::Saturate(end));
}

void GroupIo::Emit(std::string_view key, Group& group, Envelope envelope, Emitter& out) {
  codec_.Decode(key, std::span(results_.values).subspan(kFirstKeySlot));
  group.Finish(results_);
  // The group has the limits of one event, however many close together.
  const expr::EventBudget budget(expr::EventBudget::CurrentLimits());
  const expr::Row row{.supplied = results_.values};
  if (!having_ || having_->Test(row)) {
    envelope.sequence = emitted_++;
    envelope.producer = producer_.value_or(Producer());
    anchors_.clear();
    for (const Event& anchor : results_.anchors) anchors_.push_back(&anchor);
    next_.TakeRow(row, anchors_, envelope, out);
  } else if (!having_->error().ok()) {
    next_.TakeMark(FailureGap(having_->error()), out);
  }
  results_.Clear();
}

void GroupIo::Inherit(const GroupIo& previous) {
  producer_ = previous.producer_;
  read_ = previous.read_;
  emitted_ = previous.emitted_;
}

}  // namespace dquob::aggregate
