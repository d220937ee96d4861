#include "query/expr/program.h"

#include <new>

#include "query/expr/assembler.h"
#include "schemas/access.h"

namespace dquob::expr {
namespace {

const Step* Branch(const Step& step, const Value& value) {
  if (value.null()) return step.null;
  return value.boolean() ? step.yes : step.no;
}

const Step* TestField(const Step& step, const uint8_t* record) {
  if (record == nullptr) return step.null;
  const uint8_t* at = FieldAt(Follow(record), step.slot);
  if (at == nullptr) return step.absent;
  return step.Passes(Load<uint64_t>(at + step.shift)) ? step.yes : step.no;
}

void ReadField(const Step& step, const uint8_t* record) {
  if (record == nullptr) {
    *step.result = Value();
  } else if (const uint8_t* at = FieldAt(Follow(record), step.slot)) {
    new (step.result) Value(step.Extract(Load<uint64_t>(at + step.shift)));
  } else {
    *step.result = *step.source;
  }
}

}  // namespace

Program::Program(const NodePtr& condition) : trees_{condition} {
  Assembler(*this).AssembleCondition(*condition);
}

Program::Program(std::span<const NodePtr> values)
    : outputs_(values.size()), trees_(values.begin(), values.end()) {
  Assembler(*this).AssembleValues(values);
}

[[gnu::always_inline]] inline bool Program::RunCall(const Step& step) {
  for (const Value* guard : step.guards) {
    if (guard->null()) {
      *step.result = Value();
      return true;
    }
  }
  if (step.reads_text) [[unlikely]] {
    for (size_t i = 0; i < step.call.size; ++i) {
      if (!frame_.Spend(step.call[i].length())) return false;
    }
  }
  // Made in place: to copy a value whose parts were just stored would stall the processor.
  const Value* result = new (step.result) Value(step.kernel(step.call));
  return !result->null() || frame_.error().ok();
}

bool Program::Run(const Row& row) {
  frame_.Start(row);
  for (const Root& root : roots_) {
    const uint8_t* record = row.inputs[root.input].record;
    *root.table = record != nullptr ? Value::At(Follow(record)) : Value();
  }
  // Not a switch: a jump through a table is mispredicted far more often than these branches are.
  const Step* step = entry_;
  while (step->action > Action::kAccept) {
    const Action action = step->action;
    if (action <= Action::kRemainder) {
      step = TestField(*step, row.inputs[step->input].record);
    } else if (action <= Action::kReadFloat) {
      ReadField(*step, row.inputs[step->input].record);
      step = step->yes;
    } else if (step->kernel != nullptr) {
      if (!RunCall(*step)) return false;
      step = action == Action::kCall ? step->yes : Branch(*step, *step->result);
    } else if (action == Action::kMove) {
      *step->result = *step->source;
      step = step->yes;
    } else {
      step = Branch(*step, *step->source);
    }
  }
  return step->action == Action::kAccept;
}

}  // namespace dquob::expr
