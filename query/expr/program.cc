#include "query/expr/program.h"

#include <algorithm>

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
  const TableView table(Follow(record));
  return table.Lists(step) ? table.Test(step) : step.absent;
}

}  // namespace

Program::Program(const NodePtr& condition) : trees_{condition} {
  Assembler(*this).AssembleCondition(*condition);
}

Program::Program(std::span<const NodePtr> values)
    : outputs_(values.size()), trees_(values.begin(), values.end()) {
  Assembler(*this).AssembleValues(values);
}

bool Program::IsFused() const {
  return std::ranges::all_of(steps_, [](const Step& s) { return s.action <= Action::kRemainder; });
}

inline bool Program::RunCall(const Step& step) {
  const Call& call = *step.call;
  if (step.reads_text) {
    for (size_t i = 0; i < call.size; ++i) {
      if (!frame_.Spend(call[i].length())) return false;
    }
  }
  *step.result = Invoke(call);
  return !step.result->null() || frame_.error().ok();
}

bool Program::Run(const Row& row) {
  frame_.Start(row);
  for (const Root& root : roots_) {
    const uint8_t* record = row.inputs[root.input].record;
    *root.table = record != nullptr ? Value::At(Follow(record)) : Value();
  }
  for (const Step* step = entry_;;) {
    switch (step->action) {
      case Action::kReject:
        return false;
      case Action::kAccept:
        return true;
      case Action::kRange:
      case Action::kRemainder:
        step = TestField(*step, row.inputs[step->input].record);
        break;
      case Action::kMove:
        *step->result = *step->source;
        step = step->yes;
        break;
      case Action::kCall:
        if (!RunCall(*step)) return false;
        step = step->yes;
        break;
      case Action::kBranch:
        step = Branch(*step, *step->source);
        break;
      case Action::kCallAndBranch:
        if (!RunCall(*step)) return false;
        step = Branch(*step, *step->result);
        break;
    }
  }
}

}  // namespace dquob::expr
