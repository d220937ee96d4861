// Gives a chain its steps and slots, and computes integers in narrow lanes where their ranges
// allow.
#include <algorithm>
#include <utility>

#include "query/expr/array/chain.h"

namespace dquob::expr {
namespace {

bool IsWithin(IntegerRange range, BaseType type) {
  return range.min >= RangeOf(type).min && range.max <= RangeOf(type).max;
}

IntegerRange RangeOfValues(BaseType type) {
  if (type == BaseType::kBool) return {0, 1};
  return RangeOf(IsInteger(type) ? type : BaseType::kInt64);
}

// What `op` can give, if its narrow kernel is right for all such operands, which have 32 bits.
std::optional<IntegerRange> RangeOfResult(IntegerOp op, IntegerRange a, IntegerRange b) {
  switch (op) {
    case IntegerOp::kAdd:
      return IntegerRange{a.min + b.min, a.max + b.max};
    case IntegerOp::kSubtract:
      return IntegerRange{a.min - b.max, a.max - b.min};
    case IntegerOp::kMultiply: {
      const auto [least, most] =
          std::minmax({a.min * b.min, a.min * b.max, a.max * b.min, a.max * b.max});
      return IntegerRange{least, most};
    }
    case IntegerOp::kLeast:
      return IntegerRange{std::min(a.min, b.min), std::min(a.max, b.max)};
    case IntegerOp::kGreatest:
      return IntegerRange{std::max(a.min, b.min), std::max(a.max, b.max)};
    case IntegerOp::kDivideByConstant:
      if (a.min < 0 || b.min != b.max || b.min <= 0) return std::nullopt;
      return IntegerRange{a.min / b.min, a.max / b.min};
    default:
      return std::nullopt;
  }
}

class ChainPlanner {
 public:
  explicit ChainPlanner(const Nodes& children) : children_(children) {}

  ChainPlan Run(std::shared_ptr<const Link> root) {
    const BaseType type = root->how.result.stored.base;
    const Held result = Add(*root);
    if (result.operand.type != type || !result.is_temporary) {
      const BaseType held = result.operand.type;
      Emit({.kernel = ConversionKernel(held, type)}, {result}, held, type);
    }
    const ChainPlan::Step& first = plan_.steps[0];
    plan_.needs_no_blocks = plan_.steps.size() == 1 && first.how == nullptr &&
                            !first.operands[0].scalar &&
                            std::ranges::all_of(first.operands, [](const ChainPlan::Operand& one) {
                              return one.conversion.kernel() == nullptr;
                            });
    plan_.root = std::move(root);
    plan_.element_size = ScalarSize(type);
    return std::move(plan_);
  }

 private:
  struct Held {
    ChainPlan::Operand operand;
    IntegerRange range;  // Of an integer.
    bool is_temporary = false;
  };

  Held AddChild() {
    const size_t index = next_child_++;
    const Node& child = *children_[index];
    // Its slot is filled before any step runs, so it shares none.
    Held held{.operand = {.slot = plan_.slots++, .type = HeldAs(child)}};
    if (child.kind() == Kind::kArray) {
      held.range = RangeOfValues(held.operand.type);
      plan_.arrays.push_back({index, held.operand.slot, held.operand.type});
      return held;
    }
    held.operand.scalar = index;
    held.range = RangeOfValues(child.type.stored.base);
    if (child.op == Op::kConstant && IsIntegral(child.kind())) {
      held.range.min = held.range.max = ToWide(child.constant, child.kind());
    }
    return held;
  }

  Held Add(const Link& link) {
    std::vector<Held> inputs;
    for (const Link::Input& input : link.inputs) {
      inputs.push_back(input.link ? Add(*input.link) : AddChild());
      inputs.back().operand.holds_times = input.holds_times && link.how.form;
    }
    const Elementwise& how = link.how;
    const BaseType type = how.result.stored.base;
    if (how.casts_integers && IsWithin(inputs[0].range, type)) return inputs[0];
    if (const std::optional<Held> narrow = AddNarrow(how, inputs)) return *narrow;
    const ChoiceKernel choice = how.chooses ? ChoiceKernelOf(ScalarSize(type)) : nullptr;
    const Held result = Emit({&how, how.kernel, choice}, inputs, how.lane, type);
    const auto may_refuse = [](const ChainPlan::Operand& operand) {
      return operand.holds_times || operand.conversion.may_refuse();
    };
    plan_.has_every_result &= (how.chooses || (how.kernel != nullptr && !IsInteger(type))) &&
                              !how.may_lack_results &&
                              std::ranges::none_of(plan_.steps.back().operands, may_refuse) &&
                              std::ranges::none_of(plan_.scalars, &LaneConversion::may_refuse,
                                                   &ChainPlan::Leaf::conversion);
    return result;
  }

  std::optional<Held> AddNarrow(const Elementwise& how, const std::vector<Held>& inputs) {
    if (!how.of_integers) return std::nullopt;
    const IntegerRange a = inputs[0].range;
    const IntegerRange b = inputs[1].range;
    // greatest(x - y, 0) takes the place of a subtraction that was the last step.
    if (how.of_integers == IntegerOp::kGreatest && subtraction_ &&
        subtraction_->step + 1 == plan_.steps.size()) {
      for (const size_t i : {0, 1}) {
        const Held& zero = inputs[1 - i];
        if (!inputs[i].is_temporary || !zero.operand.scalar) continue;
        if (zero.range.min == 0 && zero.range.max == 0) return Saturate(inputs[i]);
      }
    }
    for (const BaseType lane : {BaseType::kUint16, BaseType::kInt32, BaseType::kUint32}) {
      if (!IsWithin(a, lane) || !IsWithin(b, lane)) continue;
      const std::optional<IntegerRange> range = RangeOfResult(*how.of_integers, a, b);
      if (!range || !IsWithin(*range, lane)) continue;
      const size_t scalars = plan_.scalars.size();
      Held result = EmitNarrow(*how.of_integers, inputs, lane);
      result.range = *range;
      if (how.of_integers == IntegerOp::kSubtract && IsWithin(a, BaseType::kUint16) &&
          IsWithin(b, BaseType::kUint16)) {
        subtraction_ = {plan_.steps.size() - 1, scalars, inputs};
      }
      return result;
    }
    return std::nullopt;
  }

  Held Saturate(const Held& difference) {
    const Subtraction undone = *std::exchange(subtraction_, std::nullopt);
    plan_.steps.pop_back();
    plan_.scalars.resize(undone.scalars);
    // The undone step freed the slots of its operands, which are in use again.
    for (const Held& input : undone.inputs) std::erase(free_, input.operand.slot);
    free_.push_back(difference.operand.slot);
    Held result = EmitNarrow(IntegerOp::kSubtractToZero, undone.inputs, BaseType::kUint16);
    result.range = {std::max<Wide>(difference.range.min, 0),
                    std::max<Wide>(difference.range.max, 0)};
    return result;
  }

  Held EmitNarrow(IntegerOp op, const std::vector<Held>& inputs, BaseType lane) {
    const BlockKernel kernel = IntegerKernel(op, lane, inputs[1].operand.scalar.has_value());
    return Emit({.kernel = kernel}, inputs, lane, lane);
  }

  Held Emit(ChainPlan::Step step, const std::vector<Held>& inputs, BaseType lane, BaseType type) {
    const bool in_blocks = step.kernel != nullptr || step.choice != nullptr;
    std::vector<size_t> spent;
    for (const Held& input : inputs) {
      const bool is_mask = step.choice != nullptr && step.operands.empty();
      ChainPlan::Operand& operand = step.operands.emplace_back(input.operand);
      if (input.is_temporary) spent.push_back(operand.slot);
      if (!in_blocks) continue;
      const BaseType own_lane = is_mask ? BaseType::kBool : lane;
      const LaneConversion conversion(operand.type, own_lane,
                                      step.how != nullptr && step.how->exact);
      if (operand.scalar) {
        plan_.scalars.push_back(
            {*operand.scalar, operand.slot, operand.type, own_lane, conversion});
        continue;
      }
      operand.conversion = conversion;
      if (conversion.kernel() != nullptr) spent.push_back(operand.converted_slot = TakeSlot());
    }
    step.slot = TakeSlot();
    free_.insert(free_.end(), spent.begin(), spent.end());
    const size_t slot = plan_.steps.emplace_back(std::move(step)).slot;
    return {.operand = {.slot = slot, .type = type},
            .range = RangeOfValues(type),
            .is_temporary = true};
  }

  size_t TakeSlot() {
    if (free_.empty()) return plan_.slots++;
    const size_t slot = free_.back();
    free_.pop_back();
    return slot;
  }

  // The last one whose operands both fit a uint16.
  struct Subtraction {
    size_t step = 0;
    size_t scalars = 0;  // How many the plan had before it.
    std::vector<Held> inputs;
  };

  const Nodes& children_;
  size_t next_child_ = 0;
  ChainPlan plan_;
  std::vector<size_t> free_;
  std::optional<Subtraction> subtraction_;
};

}  // namespace

ChainPlan PlanChain(std::shared_ptr<const Link> root, const Nodes& children) {
  return ChainPlanner(children).Run(std::move(root));
}

}  // namespace dquob::expr
