// A mispredicted branch costs as much as ten tests, and a test's outcome is rarely predictable. So
// each run of up to four steps is a block of straight code, specialised for their forms, which
// makes all its tests and looks their outcomes up in a truth table. Evaluation is cut short after a
// block once that has settled the answer several times running, since the branch then pays. The
// first block is the virtual call.
#include "query/expr/fused_predicate.h"

#include <algorithm>
#include <array>
#include <bit>
#include <deque>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include "query/expr/step.h"
#include "schemas/access.h"

namespace dquob::expr {
namespace {

constexpr size_t kOutcomes = size_t{1} << kFusedBlockSize;
// Blocks call each other in tail position, which an unoptimised build does not turn into a jump.
constexpr size_t kMaxSteps = 1024;

enum class Verdict : uint8_t { kReject, kAccept, kGoOn };
enum class Form : uint8_t { kInteger, kReal, kRemainder };

Form FormOf(const Step& step) {
  if (step.action == Action::kRemainder) return Form::kRemainder;
  return step.mask == 0 ? Form::kInteger : Form::kReal;
}

struct Test {
  uint64_t slot = 0;
  int64_t shift = 0;
  uint64_t low = 0;
  uint64_t span = 0;
};

// What a test seldom needs.
struct Extra {
  bool passes_absent = false;
  uint8_t rotation = 0;
  uint64_t mask = 0;
  uint64_t inverse = 0;
};

// An outcome is the verdict of the blocks before, and then a bit for each test that failed.
struct Block {
  using Code = bool (*)(Block& block, const uint8_t* table, const uint8_t* vtable, uint64_t before);

  uint16_t last_slot = 0;
  bool is_final = true;
  uint8_t history = 0;  // A bit for each of the last events, set if its answer was still open.
  std::array<Verdict, 3 * kOutcomes> verdicts{};
  Code code = nullptr;
  Block* sole_next = nullptr;
  std::array<Test, kFusedBlockSize> tests;
  std::array<Block*, kOutcomes> next{};
  std::array<Extra, kFusedBlockSize> extras;
};

// Appends the test's bit to `outcome`.
template <Form kForm>
[[gnu::always_inline]] inline void Run(const Block& block, size_t i, const uint8_t* table,
                                       uint64_t offset, uint64_t& outcome) {
  const Test& test = block.tests[i];
  offset += test.shift;
  asm("" : "+r"(offset));  // Leaves the addition of `table` to the load.
  auto bits = Load<uint64_t>(table + static_cast<int64_t>(offset));
  if constexpr (kForm == Form::kReal) bits = InOrder(bits, ~uint64_t{0} >> 1);
  if constexpr (kForm == Form::kRemainder) {
    const Extra& extra = block.extras[i];
    bits = Quotient((bits & extra.mask) - test.low, extra.inverse, extra.rotation);
  } else {
    bits -= test.low;
  }
#ifdef __x86_64__
  // Compilers spend four instructions on this.
  asm("cmpq %2, %1\n\tadcq %0, %0" : "+r"(outcome) : "m"(test.span), "r"(bits) : "cc");
#else
  outcome += outcome + (test.span < bits ? 1 : 0);
#endif
}

template <size_t kTests>
[[gnu::always_inline]] inline bool Conclude(Block& block, uint64_t outcome, const uint8_t* table,
                                            const uint8_t* vtable) {
  const Verdict verdict = block.verdicts[outcome];
  if (block.is_final) [[likely]] {
    return std::bit_cast<bool>(verdict);
  }
  block.history += block.history + (static_cast<uint8_t>(verdict) >> 1);
  if (block.history == 0) return std::bit_cast<bool>(verdict);
  // A sole successor can start its loads without waiting for this block's outcome.
  if (Block* next = block.sole_next) [[likely]] {
    return next->code(*next, table, vtable, static_cast<uint64_t>(verdict));
  }
  if (verdict != Verdict::kGoOn) return std::bit_cast<bool>(verdict);
  Block& next = *block.next[outcome % (1 << kTests)];
  return next.code(next, table, vtable, static_cast<uint64_t>(verdict));
}

// For a record that lacks one of the block's fields.
template <Form... kForms>
[[gnu::noinline]] bool RunSparse(Block& block, const uint8_t* table, const uint8_t* vtable,
                                 uint64_t outcome) {
  size_t i = 0;
  const auto run = [&]<Form kForm>() __attribute__((always_inline)) {
    const uint64_t slot = block.tests[i].slot;
    const uint64_t offset = slot < Load<uint16_t>(vtable) ? Load<uint16_t>(vtable + slot) : 0;
    if (offset != 0) {
      Run<kForm>(block, i, table, offset, outcome);
    } else {
      outcome += outcome + (block.extras[i].passes_absent ? 0 : 1);
    }
    ++i;
  };
  (run.template operator()<kForms>(), ...);
  return Conclude<sizeof...(kForms)>(block, outcome, table, vtable);
}

template <Form... kForms>
[[gnu::always_inline]] inline bool RunBlock(Block& block, const uint8_t* table,
                                            const uint8_t* vtable, uint64_t before) {
  uint64_t outcome = before;
  size_t i = 0;
  const auto run = [&]<Form kForm>() __attribute__((always_inline)) {
    const uint64_t offset = Load<uint16_t>(vtable + block.tests[i].slot);
    if (offset == 0) [[unlikely]] {
      return false;
    }
    Run<kForm>(block, i++, table, offset, outcome);
    return true;
  };
  if (block.last_slot < Load<uint16_t>(vtable) && (run.template operator()<kForms>() && ...))
      [[likely]] {
    return Conclude<sizeof...(kForms)>(block, outcome, table, vtable);
  }
  return RunSparse<kForms...>(block, table, vtable, before);
}

class FusedBase : public Predicate {
 public:
  // Moving a deque leaves its elements where they are, so the links stay valid.
  void Adopt(std::deque<Block> blocks) {
    first_ = blocks.front();
    if (blocks.size() > 1) blocks_ = std::make_unique<std::deque<Block>>(std::move(blocks));
  }

  bool ReadsTime() const final { return false; }

 protected:
  Block& first() { return first_; }

 private:
  Block first_;  // A copy, which saves following a pointer.
  std::unique_ptr<std::deque<Block>> blocks_;
};

template <Form... kForms>
class FusedPredicate final : public FusedBase {
 public:
  bool Accepts(const uint8_t* record, const Envelope& /*envelope*/) override {
    const uint8_t* table = Follow(record);
    return RunBlock<kForms...>(first(), table, table - Load<int32_t>(table),
                               static_cast<uint64_t>(Verdict::kGoOn));
  }
};

struct Specialisation {
  Block::Code code = nullptr;
  FusedBase* (*make)() = nullptr;
};

// The code for the forms `kChosen` and then those of `steps`. Steps are in order of form, none less
// than `kLeast`, which keeps the number of instantiations down.
template <Form kLeast, Form... kChosen>
Specialisation Specialise(std::span<const Step* const> steps) {
  if constexpr (sizeof...(kChosen) < kFusedBlockSize) {
    if (!steps.empty() && FormOf(*steps.front()) == kLeast) {
      return Specialise<kLeast, kChosen..., kLeast>(steps.subspan(1));
    }
    if constexpr (kLeast != Form::kRemainder) {
      constexpr auto kNext = static_cast<Form>(static_cast<int>(kLeast) + 1);
      if (!steps.empty()) return Specialise<kNext, kChosen...>(steps);
    }
  }
  if constexpr (sizeof...(kChosen) > 0) {
    return {RunBlock<kChosen...>, []() -> FusedBase* { return new FusedPredicate<kChosen...>(); }};
  }
  return {};
}

bool IsAnswer(const Step* step) { return step->action <= Action::kAccept; }

Verdict VerdictAt(const Step* step) {
  if (!IsAnswer(step)) return Verdict::kGoOn;
  return step->action == Action::kAccept ? Verdict::kAccept : Verdict::kReject;
}

// The steps of the block that starts at `entry`: as many as lead on to only one other block, so
// that the jump to it is predictable.
std::vector<const Step*> BlockFrom(const Step* entry, const Step* end) {
  std::vector<const Step*> steps;
  std::set<const Step*> exits = {entry};
  size_t size = 0;
  for (const Step* step = entry; step != end && exits.contains(step); ++step) {
    exits.erase(step);
    for (const Step* to : {step->yes, step->no}) {
      if (!IsAnswer(to)) exits.insert(to);
    }
    steps.push_back(step);
    if (exits.size() <= 1) size = steps.size();
    if (steps.size() == kFusedBlockSize) break;
  }
  if (size > 0) steps.resize(size);
  std::ranges::stable_sort(steps, {}, [](const Step* step) { return FormOf(*step); });
  return steps;
}

// The first step outside `steps` that the program comes to from `entry`.
const Step* Leaves(const Step* entry, std::span<const Step* const> steps, size_t outcome) {
  for (auto at = std::ranges::find(steps, entry); at != steps.end();) {
    entry = ((outcome >> (steps.end() - at - 1)) & 1) != 0 ? entry->no : entry->yes;
    at = std::ranges::find(steps, entry);
  }
  return entry;
}

}  // namespace

std::unique_ptr<Predicate> MakeFusedPredicate(const Program& program) {
  const std::span<const Step> all = program.steps();
  const auto is_fused = [](const Step& step) {
    return step.action <= Action::kRemainder && (step.absent == step.yes || step.absent == step.no);
  };
  if (all.empty() || all.size() > kMaxSteps || !std::ranges::all_of(all, is_fused)) return nullptr;

  std::deque<Block> blocks(1);
  std::vector<const Step*> entries = {all.data()};
  std::unique_ptr<FusedBase> predicate;
  for (size_t index = 0; index < entries.size(); ++index) {
    const std::vector<const Step*> steps = BlockFrom(entries[index], all.data() + all.size());
    const Specialisation special = Specialise<Form::kInteger>(steps);
    if (index == 0) predicate.reset(special.make());
    Block& block = blocks[index];
    block.code = special.code;
    for (size_t i = 0; i < steps.size(); ++i) {
      const Step& step = *steps[i];
      block.last_slot = std::max(block.last_slot, step.slot);
      block.tests[i] = {step.slot, step.shift, step.low, step.span};
      block.extras[i] = {step.absent == step.yes, step.rotation, step.mask, step.inverse};
    }
    const size_t outcomes = size_t{1} << steps.size();
    std::set<Block*> successors;
    for (size_t outcome = 0; outcome < outcomes; ++outcome) {
      const Step* exit = Leaves(entries[index], steps, outcome);
      // An answer that an earlier block has given stands.
      block.verdicts[outcome] = Verdict::kReject;
      block.verdicts[outcomes + outcome] = Verdict::kAccept;
      block.verdicts[2 * outcomes + outcome] = VerdictAt(exit);
      if (IsAnswer(exit)) continue;
      const size_t next = std::ranges::find(entries, exit) - entries.begin();
      if (next == entries.size()) {
        entries.push_back(exit);
        blocks.emplace_back();
      }
      successors.insert(block.next[outcome] = &blocks[next]);
    }
    block.is_final = successors.empty();
    if (successors.size() == 1) block.sole_next = *successors.begin();
  }
  predicate->Adopt(std::move(blocks));
  return predicate;
}

}  // namespace dquob::expr
