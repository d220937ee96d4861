#include <algorithm>
#include <memory>

#include "query/over/partition.h"

namespace dquob::over {

Lookout::Lookout(const Plan& plan) {
  if (plan.pace == Pace::kClock) clock_behind = 0;
  for (const Call& call : plan.calls) {
    const bool has_frame = call.function == Function::kAggregate;
    const Frame& frame = call.frame;
    whole |= call.function >= Function::kPercentRank && call.function <= Function::kNtile;
    if (call.function == Function::kShift && call.amount > 0) {
      rows_ahead = std::max<uint64_t>(rows_ahead, call.amount);
    }
    if (!has_frame || !frame.by_range || frame.from.unbounded) {
      clock_behind.reset();
    } else if (clock_behind) {
      clock_behind = std::max(*clock_behind, -frame.from.offset);
    }
    if (!has_frame) continue;
    whole |= frame.to.unbounded;
    const int64_t ahead = std::max({int64_t{0}, frame.from.offset, frame.to.offset});
    if (frame.by_range) {
      clock_ahead = std::max(clock_ahead, ahead);
    } else {
      rows_ahead = std::max<uint64_t>(rows_ahead, ahead);
    }
    holds_history |= frame.from.unbounded && MakeAggregator(*call.aggregate)->growth() ==
                                                 aggregate::Aggregator::Growth::kWithRows;
  }
  if (whole) clock_behind.reset();
  holds_history |= whole;
}

Setup::Setup(const Plan& of) : plan(of), lookout(of) {
  for (const Call& call : plan.calls) {
    Use& use = uses.emplace_back(Use{.first_input = input_kinds.size()});
    if (call.aggregate) {
      use.layout = std::make_shared<aggregate::Layout>(std::span(&*call.aggregate, 1));
    }
    for (const expr::NodePtr& input : call.Inputs()) input_kinds.push_back(input->kind());
  }
}

}  // namespace dquob::over
