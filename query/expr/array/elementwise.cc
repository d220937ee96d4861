#include "query/expr/array/elementwise.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <memory>
#include <utility>
#include <vector>

#include "query/expr/array/blocks.h"
#include "query/expr/array/nodes.h"
#include "schemas/builder.h"
#include "schemas/timestamp.h"

namespace dquob::expr {
namespace {

// What calling a scalar's kernel counts as, in steps of work.
constexpr uint64_t kStepsPerCall = 16;

struct Plan : Elementwise {
  std::vector<BaseType> held;  // For each operand.
  size_t first_array = 0;
  std::vector<size_t> times;  // The operands that are arrays of timestamps, if there is a form.
  Value if_missing;           // What an element is where one of those has NaT.
  // An operand whose memory the result may take, since nothing else reads it.
  std::optional<size_t> spent;
};

struct State {
  Array result;
  std::optional<ScalarForm::Runner> runner;
  std::vector<std::pair<size_t, Cursor>> cursors;  // For the operands that are arrays.
};

bool IsArray(const Call& call, size_t i) { return call.kind(i) == Kind::kArray; }

// Reads an operand of either sort. A scalar is spread over one block, once.
class Operand {
 public:
  Operand(const Call& call, size_t i, const Plan& plan)
      : bits_(call[i].bits()),
        is_array_(IsArray(call, i)),
        reader_(is_array_ ? ArrayOf(call[i]) : Spread(plan.held[i]), plan.held[i], plan.lane,
                plan.exact) {}

  const void* Next(size_t count) {
    if (is_array_ || block_ == nullptr) block_ = reader_.Next(count);
    return block_;
  }

 private:
  Array Spread(BaseType type) const {
    Array array = Array::Flat(reinterpret_cast<const uint8_t*>(&bits_), kBlock, ScalarSize(type));
    array.axes[0].stride = 0;
    return array;
  }

  uint64_t bits_;
  bool is_array_;
  const void* block_ = nullptr;
  BlockReader reader_;
};

bool AnyTimeIsMissing(const Call& call, const Plan& plan) {
  bool missing = false;
  for (const size_t i : plan.times) {
    ForEachBlock(ArrayOf(call[i]), BaseType::kInt64, BaseType::kInt64,
                 [&](const void* data, size_t count) {
                   missing |= std::count(static_cast<const int64_t*>(data),
                                         static_cast<const int64_t*>(data) + count, kNotATime) != 0;
                 });
  }
  return missing;
}

Value MissingElement(const Elementwise& how) {
  if (how.result.kind == Kind::kTimestamp) return Value::Int(kNotATime);
  return IsFloating(how.result.kind) ? Value::Real(std::nan("")) : how.if_null;
}

bool RunBlocks(const Call& call, const Plan& plan, size_t count, uint8_t* out) {
  Operand left(call, 0, plan);
  Operand right(call, call.size - 1, plan);
  const BaseType result = plan.result.stored.base;
  const bool refuses_negatives = plan.exact && result == BaseType::kUint64;
  for (size_t done = 0; done < count; done += kBlock) {
    const size_t size = std::min(kBlock, count - done);
    const void* a = left.Next(size);
    const void* b = call.size > 1 ? right.Next(size) : a;
    uint8_t* block = out + done * ScalarSize(result);
    if (a == nullptr || b == nullptr || !plan.kernel(a, b, block, WholeGranules(size)))
      return false;
    if (refuses_negatives && CombinedBits(block, size) >> 63 != 0) return false;
  }
  return true;
}

bool RunForm(const Call& call, const Plan& plan, size_t count, uint8_t* out) {
  Frame& frame = *call.frame;
  if (!frame.Spend(count * kStepsPerCall * (call.size + plan.form->length()))) return false;
  auto& state = *static_cast<State*>(call.state);
  if (!state.runner) state.runner.emplace(*plan.form);
  state.cursors.clear();
  uint64_t scalar_text = 0;
  for (size_t i = 0; i < call.size; ++i) {
    if (IsArray(call, i)) {
      state.cursors.emplace_back(i, ArrayOf(call[i]));
    } else {
      state.runner->operand(i) = call[i];
      scalar_text += call[i].length();
    }
  }
  const BaseType type = plan.result.stored.base;
  for (size_t done = 0; done < count; ++done, out += ScalarSize(type)) {
    uint64_t text = scalar_text;
    for (auto& [i, cursor] : state.cursors) {
      state.runner->operand(i) = LoadElement(ArrayOf(call[i]), cursor.Next(), plan.held[i]);
      text += state.runner->operand(i).length();
    }
    if (!frame.Spend(text)) return false;
    const bool missing = std::ranges::any_of(
        plan.times, [&](size_t i) { return state.runner->operand(i).integer() == kNotATime; });
    Value value = missing ? plan.if_missing : state.runner->Run(frame);
    if (value.null() && frame.error().ok()) value = plan.if_null;
    if (value.null()) return false;
    if (IsReal(type)) {
      StoreReal(type, value.real(), out);
    } else {
      StoreInteger(type, value.integer(), out);
    }
  }
  return true;
}

Value RunElementwise(const Call& call) {
  const auto& plan = call.data<Plan>();
  const Array& first = ArrayOf(call[plan.first_array]);
  for (size_t i = plan.first_array + 1; i < call.size; ++i) {
    if (IsArray(call, i) && !first.HasShape(ArrayOf(call[i]).shape())) return {};
  }
  const size_t count = first.Count();
  const size_t size = ScalarSize(plan.result.stored.base);
  if (!call.frame->Spend(count)) return {};
  uint8_t* out = plan.spent ? const_cast<uint8_t*>(ArrayOf(call[*plan.spent]).data)
                            : call.frame->Allocate(count, size);
  if (out == nullptr) return {};
  const bool in_blocks = plan.kernel != nullptr && !AnyTimeIsMissing(call, plan);
  const bool done = (in_blocks && RunBlocks(call, plan, count, out)) ||
                    (plan.form && RunForm(call, plan, count, out));
  if (!done) return {};
  Array& result = static_cast<State*>(call.state)->result;
  result = {.data = out, .element_size = size, .rank = first.rank, .axes = first.axes};
  result.LayOut(static_cast<ptrdiff_t>(size));
  return Value::At(&result);
}

uint32_t RankOf(const Nodes& operands) {
  uint32_t rank = kUnknownRank;
  for (const NodePtr& operand : operands) rank = std::max(rank, operand->type.rank);
  return rank;
}

}  // namespace

BaseType HeldAs(const Node& operand) {
  if (operand.kind() == Kind::kArray) return ElementOf(operand);
  if (IsFloating(operand.kind())) return BaseType::kDouble;
  return ValueType::Of(operand.kind()).stored.base;
}

NodePtr MakeElementwise(std::string name, Elementwise how, Nodes operands, Span span) {
  auto plan = std::make_shared<Plan>(Plan{std::move(how)});
  plan->held.resize(operands.size());
  plan->if_missing = MissingElement(*plan);
  for (size_t i = operands.size(); i-- > 0;) {
    plan->held[i] = HeldAs(*operands[i]);
    if (operands[i]->kind() == Kind::kArray) plan->first_array = i;
    if (plan->form && HoldsTimes(*operands[i])) plan->times.push_back(i);
    // A form would have to read the operand again after the kernel had given up.
    if (!plan->form && operands[i]->kernel == RunElementwise &&
        plan->held[i] == plan->result.stored.base) {
      plan->spent = i;
    }
  }
  const ValueType type = ArrayType(plan->result, RankOf(operands));
  Node node =
      ArrayCall(std::move(name), type, RunElementwise, std::move(operands), span, kScanFacts);
  if (plan->form) node.facts.nodes = plan->form->weight();
  node.data = std::move(plan);
  node.make_state = [] { return std::make_shared<State>(); };
  return Make(std::move(node));
}

Bound BindElementwise(const Context& context, std::string name, Elementwise how, Nodes operands,
                      Span span) {
  const uint32_t rank = RankOf(operands);
  for (const NodePtr& operand : operands) {
    if (operand->type.rank == kUnknownRank || operand->type.rank == rank) continue;
    return context.Error(span, "these arrays have ", operand->type.rank, " and ", rank,
                         " dimensions; use reshape() to give them one shape");
  }
  return MakeElementwise(std::move(name), std::move(how), std::move(operands), span);
}

}  // namespace dquob::expr
