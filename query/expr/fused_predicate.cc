// A loop that runs one step at a time spends more on finding the next step than on the test, and
// gives the branch predictor one branch for all of them. So here each run of up to three steps is a
// block of straight code, specialised for their forms, and the first block is the virtual call.
#include "query/expr/fused_predicate.h"

#include <algorithm>
#include <array>
#include <bit>
#include <span>
#include <utility>
#include <vector>

#include "query/expr/step.h"
#include "schemas/access.h"

namespace dquob::expr {
namespace {

constexpr size_t kBlockSize = 3;
// Blocks call each other in tail position, which an unoptimised build does not turn into a jump.
constexpr size_t kMaxSteps = 1024;

enum class Form : uint8_t { kInteger, kReal, kRemainder };

struct Test;
using Block = bool (*)(const Test* first, const uint8_t* table, const uint8_t* vtable,
                       uint64_t vtable_size);

// Another test, or else the answer.
struct Exit {
  const Test* test = nullptr;
  bool accepts = false;
};

// A Step, turned so that passing leads to the test after it wherever either outcome does.
struct Test {
  uint64_t slot = 0;
  int64_t shift = 0;
  uint64_t low = 0;
  uint64_t span = 0;
  uint64_t mask = 0;
  Exit fail;
  bool is_last = false;  // Passing accepts and failing rejects.
  Form form = Form::kInteger;
  uint8_t rotation = 0;
  Block block = nullptr;  // The one that starts here.
  Exit pass;
  Exit absent;
  uint64_t first_multiple = 0;
  uint64_t inverse = 0;
};

template <Form kForm>
bool Passes(const Test& test, uint64_t bits) {
  if constexpr (kForm == Form::kReal) bits = InOrder(bits, ~uint64_t{0} >> 1);
  if constexpr (kForm == Form::kRemainder) {
    bits = Quotient((bits & test.mask) - test.first_multiple, test.inverse, test.rotation);
  }
  return bits - test.low <= test.span;
}

template <Form kForm, Form... kRest>
[[gnu::always_inline]] inline bool RunTests(const Test* test, const uint8_t* table,
                                            const uint8_t* vtable, uint64_t vtable_size) {
  const auto leave = [&](const Exit& exit) __attribute__((always_inline)) {
    if (exit.test == nullptr) [[likely]] {
      return exit.accepts;
    }
    return exit.test->block(exit.test, table, vtable, vtable_size);
  };
  if (test->slot >= vtable_size) [[unlikely]] {
    return leave(test->absent);
  }
  const auto offset = Load<uint16_t>(vtable + test->slot);
  if (offset == 0) [[unlikely]] {
    return leave(test->absent);
  }
  const bool passes = Passes<kForm>(*test, Load<uint64_t>(table + test->shift + offset));
  if constexpr (sizeof...(kRest) > 0) {
    // Not a forecast: it keeps the block in one straight line.
    if (!passes) [[unlikely]] {
      return leave(test->fail);
    }
    return RunTests<kRest...>(test + 1, table, vtable, vtable_size);
  } else {
    // No branch on the outcome, and so none to mispredict.
    if (test->is_last) [[likely]] {
      return passes;
    }
    if (!passes) [[unlikely]] {
      return leave(test->fail);
    }
    const Test* next = test->pass.test;
    if (next == nullptr) [[unlikely]] {
      return test->pass.accepts;
    }
    return next->block(next, table, vtable, vtable_size);
  }
}

template <Form... kForms>
bool RunBlock(const Test* first, const uint8_t* table, const uint8_t* vtable,
              uint64_t vtable_size) {
  return RunTests<kForms...>(first, table, vtable, vtable_size);
}

class FusedBase : public Predicate {
 public:
  // Moving a vector leaves its elements where they are, so the exits stay valid.
  void Adopt(std::vector<Test> tests) {
    tests_ = std::move(tests);
    std::copy_n(tests_.begin(), std::min(tests_.size(), kBlockSize), first_.begin());
  }

  bool ReadsTime() const final { return false; }

 protected:
  const Test* first() const { return first_.data(); }

 private:
  std::array<Test, kBlockSize> first_;  // A copy, which saves following a pointer.
  std::vector<Test> tests_;
};

template <Form... kForms>
class FusedPredicate final : public FusedBase {
 public:
  bool Accepts(const uint8_t* record, const Envelope& /*envelope*/) override {
    const uint8_t* table = Follow(record);
    const uint8_t* vtable = table - Load<int32_t>(table);
    return RunTests<kForms...>(first(), table, vtable, Load<uint16_t>(vtable));
  }
};

struct Code {
  Block block = nullptr;
  FusedBase* (*make)() = nullptr;
};

// The code for the block that starts at `test`, given the forms of those before it in the block.
template <Form... kBefore>
Code Specialise(const Test* test) {
  const auto with = [&]<Form kForm>() -> Code {
    if constexpr (sizeof...(kBefore) + 1 < kBlockSize) {
      if (test->pass.test == test + 1) return Specialise<kBefore..., kForm>(test + 1);
    }
    return {RunBlock<kBefore..., kForm>,
            []() -> FusedBase* { return new FusedPredicate<kBefore..., kForm>(); }};
  };
  if (test->form == Form::kInteger) return with.template operator()<Form::kInteger>();
  if (test->form == Form::kReal) return with.template operator()<Form::kReal>();
  return with.template operator()<Form::kRemainder>();
}

// `tests[i]` stands for `first[i]`.
Test ToTest(const Step& step, const Step* first, const Test* tests) {
  const auto exit = [&](const Step* to) {
    return to->action <= Action::kAccept ? Exit{nullptr, to->action == Action::kAccept}
                                         : Exit{tests + (to - first)};
  };
  Test test{.slot = step.slot,
            .shift = step.shift,
            .low = step.low,
            .span = step.span,
            .mask = step.mask,
            .fail = exit(step.no),
            .form = step.mask == 0 ? Form::kInteger : Form::kReal,
            .rotation = step.rotation,
            .pass = exit(step.yes),
            .absent = exit(step.absent),
            .inverse = step.inverse};
  if (step.action == Action::kRemainder) {
    test.form = Form::kRemainder;
    test.first_multiple = std::exchange(test.low, 0);
  }
  // What lies outside a range that may wrap around is such a range too, unless it is nothing.
  const bool better_turned = test.fail.test != nullptr
                                 ? step.no == &step + 1
                                 : test.pass.test == nullptr && test.fail.accepts;
  if (better_turned && test.span != ~uint64_t{0}) {
    test.low += test.span + 1;
    test.span = ~test.span - 1;
    std::swap(test.pass, test.fail);
  }
  test.is_last = test.pass.accepts && test.fail.test == nullptr && !test.fail.accepts;
  return test;
}

}  // namespace

std::unique_ptr<Predicate> MakeFusedPredicate(const Program& program) {
  const std::span<const Step> steps = program.steps();
  const auto is_fused = [](const Step& step) { return step.action <= Action::kRemainder; };
  if (steps.empty() || steps.size() > kMaxSteps || !std::ranges::all_of(steps, is_fused)) {
    return nullptr;
  }
  std::vector<Test> tests(steps.size());
  for (size_t i = 0; i < steps.size(); ++i) tests[i] = ToTest(steps[i], steps.data(), tests.data());
  for (Test& test : tests) test.block = Specialise(&test).block;
  std::unique_ptr<FusedBase> predicate(Specialise(tests.data()).make());
  predicate->Adopt(std::move(tests));
  return predicate;
}

}  // namespace dquob::expr
