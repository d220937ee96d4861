#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <span>

#include "base/status.h"
#include "query/expr/array/broadcast.h"
#include "query/expr/array/chain.h"
#include "query/expr/paths.h"
#include "query/expr/warnings.h"
#include "schemas/access.h"
#include "schemas/timestamp.h"

namespace dquob::expr {
namespace {

// What calling a scalar's kernel counts as, in steps of work.
constexpr uint64_t kStepsPerCall = 16;

// No chain runs inside another, so all those of a thread share their slots.
uint8_t* SharedSlots(size_t count) {
  struct alignas(64) Slot {
    uint8_t bytes[kBlock * sizeof(uint64_t)];
  };
  static thread_local std::vector<Slot> slots;
  if (slots.size() < count) slots.resize(count);
  return slots.data()->bytes;
}

// Repeats the first `filled` bytes until there are `total`.
void Repeat(uint8_t* data, size_t filled, size_t total) {
  for (; filled < total; filled *= 2) {
    std::memcpy(data + filled, data, std::min(filled, total - filled));
  }
}

bool HasMissingTime(const uint8_t* block, size_t count) {
  const auto* times = reinterpret_cast<const int64_t*>(block);
  return std::find(times, times + count, kNotATime) != times + count;
}

Value MissingElement(const Elementwise& how) {
  if (how.result.kind == Kind::kTimestamp) return Value::Int(kNotATime);
  return IsFloating(how.result.kind) ? Value::Real(std::nan("")) : how.if_null;
}

// A block holds a string by pointer.
Value LoadFromBlock(BaseType type, const uint8_t* block, size_t i) {
  if (type != BaseType::kString) return LoadScalar(type, block + i * ScalarSize(type));
  return Value::Text(StringAt(reinterpret_cast<const uint8_t* const*>(block)[i]));
}

}  // namespace

bool ChainRunner::Start(const Call& call) {
  call_ = call;
  plan_ = &call.data<ChainPlan>();
  Array& result = *this;
  result = {.element_size = plan_->element_size};
  for (const ChainPlan::Leaf& leaf : plan_->arrays) {
    const Array& operand = ArrayOf(call[leaf.child]);
    if (WidenToFit(result, operand)) continue;
    Warnings::Add(call.node->span, [&] {
      return Cat("an operation on arrays gave NULL, since the shapes ", ShapeText(result), " and ",
                 ShapeText(operand), " do not broadcast");
    });
    return false;
  }
  if (SafeCount(result) == kTooManyElements) return true;
  LayOut(static_cast<ptrdiff_t>(element_size));
  cursors_.clear();
  for (const ChainPlan::Leaf& leaf : plan_->arrays) {
    cursors_.emplace_back(Broadcast(ArrayOf(call[leaf.child]), result));
  }
  return true;
}

bool ChainRunner::Compute(uint8_t* out) {
  const size_t count = Count();
  if (count == 0) return true;
  room_ = SharedSlots(plan_->slots);
  blocks_.resize(plan_->slots);
  SpreadScalars(WholeGranules(std::min(count, kBlock)));
  const bool is_aligned = reinterpret_cast<uintptr_t>(out) % element_size == 0;
  const size_t last = plan_->steps.size() - 1;
  size_t done = is_aligned && plan_->needs_no_blocks ? RunWhole(count, out) : 0;
  for (; done < count; done += kBlock) {
    uint8_t* const to = out + done * element_size;
    const size_t size = std::min(kBlock, count - done);
    const bool is_direct = is_aligned && size % kGranule == 0;
    ReadArrays(size);
    for (size_t i = 0; i <= last; ++i) {
      const ChainPlan::Step& step = plan_->steps[i];
      uint8_t* block = i == last && is_direct ? to : Room(step.slot);
      if (!RunKernel(step, size, block) && !RunForm(i, size, block)) return false;
      blocks_[step.slot] = block;
    }
    if (!is_direct) std::memcpy(to, blocks_[plan_->steps[last].slot], size * element_size);
  }
  return true;
}

void ChainRunner::SpreadScalars(size_t count) {
  for (const ChainPlan::Leaf& leaf : plan_->scalars) {
    const uint64_t bits = call_[leaf.child].bits();
    blocks_[leaf.slot] = nullptr;
    if (!leaf.conversion.Fits(&bits, 1)) continue;
    uint8_t* room = Room(leaf.slot);
    std::memcpy(room, &bits, sizeof(bits));
    if (leaf.conversion.kernel() != nullptr) {
      const std::array<uint64_t, kGranule> granule{bits};
      leaf.conversion.kernel()(granule.data(), nullptr, room, kGranule);
    }
    Repeat(room, ScalarSize(leaf.lane), count * ScalarSize(leaf.lane));
    blocks_[leaf.slot] = room;
  }
}

// Gives the number of elements that it has computed.
size_t ChainRunner::RunWhole(size_t count, uint8_t* out) {
  const size_t whole = count / kGranule * kGranule;
  for (const ChainPlan::Leaf& leaf : plan_->arrays) {
    const Array& array = ArrayOf(call_[leaf.child]);
    if (whole <= kBlock || array.Count() != count || !array.IsContiguous() ||
        reinterpret_cast<uintptr_t>(array.data) % array.element_size != 0) {
      return 0;
    }
  }
  for (size_t i = 0; i < cursors_.size(); ++i) {
    blocks_[plan_->arrays[i].slot] = cursors_[i].Take(whole).first;
  }
  RunKernel(plan_->steps[0], whole, out);
  return whole;
}

void ChainRunner::ReadArrays(size_t count) {
  for (size_t i = 0; i < cursors_.size(); ++i) {
    const ChainPlan::Leaf& leaf = plan_->arrays[i];
    const Array& array = ArrayOf(call_[leaf.child]);
    uint8_t* room = Room(leaf.slot);
    if (leaf.type != BaseType::kString) {
      blocks_[leaf.slot] = GatherBlock(cursors_[i], array.element_size, count, room);
      continue;
    }
    for (const uint8_t*& text : std::span(reinterpret_cast<const uint8_t**>(room), count)) {
      text = array.Target(cursors_[i].Next());
    }
    blocks_[leaf.slot] = room;
  }
}

bool ChainRunner::RunKernel(const ChainPlan::Step& step, size_t count, uint8_t* out) {
  if (step.kernel == nullptr && step.choice == nullptr) return false;
  const size_t padded = WholeGranules(count);
  std::array<const uint8_t*, 3> in{};
  for (size_t i = 0; i < step.operands.size(); ++i) {
    const ChainPlan::Operand& operand = step.operands[i];
    in[i] = blocks_[operand.slot];
    if (in[i] == nullptr || !operand.conversion.Fits(in[i], count)) return false;
    if (operand.holds_times && HasMissingTime(in[i], count)) return false;
    if (operand.conversion.kernel() == nullptr) continue;
    operand.conversion.kernel()(in[i], nullptr, Room(operand.converted_slot), padded);
    in[i] = Room(operand.converted_slot);
  }
  if (step.choice != nullptr) {
    step.choice(in[0], in[1], in[2], out, padded);
    return true;
  }
  if (!step.kernel(in[0], in[step.operands.size() - 1], out, padded)) return false;
  const bool refuses_negatives =
      step.how != nullptr && step.how->exact && step.how->result.stored.base == BaseType::kUint64;
  return !refuses_negatives || CombinedBits(out, count) >> 63 == 0;
}

bool ChainRunner::RunForm(size_t step, size_t count, uint8_t* out) {
  const std::vector<ChainPlan::Operand>& operands = plan_->steps[step].operands;
  const Elementwise& how = *plan_->steps[step].how;
  Frame& frame = *call_.frame;
  if (!how.form || !frame.Spend(count * kStepsPerCall * (operands.size() + how.form->length()))) {
    return false;
  }
  if (forms_.empty()) forms_ = decltype(forms_)(plan_->steps.size());
  ScalarForm::Runner& runner = forms_[step] ? *forms_[step] : forms_[step].emplace(*how.form);
  const BaseType type = how.result.stored.base;
  const size_t size = ScalarSize(type);
  for (size_t at = 0; at < count; ++at) {
    uint64_t text = 0;
    bool missing = false;
    for (size_t i = 0; i < operands.size(); ++i) {
      const ChainPlan::Operand& operand = operands[i];
      const Value& value = runner.operand(i) =
          operand.scalar ? call_[*operand.scalar]
                         : LoadFromBlock(operand.type, blocks_[operand.slot], at);
      text += value.length();
      missing |= operand.holds_times && value.integer() == kNotATime;
    }
    if (!frame.Spend(text)) return false;
    Value value = missing ? MissingElement(how) : runner.Run(frame);
    if (value.null() && frame.error().ok()) value = how.if_null;
    if (value.null()) return false;
    StoreElement(type, value, out + at * size);
  }
  PadBlock(out, size, count);
  return true;
}

}  // namespace dquob::expr
