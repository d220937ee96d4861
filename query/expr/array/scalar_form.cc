#include "query/expr/array/scalar_form.h"

#include <algorithm>
#include <utility>

#include "base/status.h"
#include "query/expr/array/nodes.h"

namespace dquob::expr {
namespace {

constexpr std::string_view kElementName = "element";

// Stands for an element of argument `index`.
NodePtr MakeElementOf(size_t index, const ValueType& type, Span span) {
  return Make({.op = Op::kSupplied,
               .type = type,
               .span = span,
               .facts = {.cost = 1, .reads_supplied = true},
               .index = index,
               .name = std::string(kElementName)});
}

bool IsElement(const Node& node) { return node.op == Op::kSupplied && node.name == kElementName; }

bool ReadsElement(const NodePtr& node) {
  return node->facts.reads_supplied &&
         (IsElement(*node) || std::ranges::any_of(node->children, ReadsElement));
}

}  // namespace

absl::StatusOr<ScalarForm> ScalarForm::Bind(const Context& context, const Nodes& arguments,
                                            std::string_view who, const Binding& bind,
                                            bool counts_bools) {
  Nodes arrays(arguments.size());
  Nodes scalars = arguments;
  ValueType element;
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (!IsSequence(arguments[i]->kind())) continue;
    DQUOB_ASSIGN_OR_RETURN(arrays[i], ExpectArray(context, arguments[i], who));
    element = arrays[i]->type.element();
    if (counts_bools && element.kind == Kind::kBool) element = ScalarType(BaseType::kUint8);
    scalars[i] = MakeElementOf(i, element, arguments[i]->span);
  }
  // Left open, it would be bound once for each member of its union.
  for (NodePtr& scalar : scalars) {
    if (scalar->op != Op::kAnyMember) continue;
    DQUOB_ASSIGN_OR_RETURN(scalar, Beside(context, scalar, element));
    if (IsSequence(scalar->kind())) {
      return context.Error(scalar->span, who, " needs one type here; name the member of the union");
    }
  }
  ScalarForm form;
  DQUOB_ASSIGN_OR_RETURN(form.tree_, bind(std::move(scalars)));
  bool plain = IsScalar(form.type().stored.base) && ReadsElement(form.tree_);
  if (plain) form.Add(form.tree_, arrays, plain);
  if (!plain) {
    return context.Error(form.tree_->span, who,
                         " does not apply to each element of an array; use it on one, as in v[0]");
  }
  return form;
}

size_t ScalarForm::Add(const NodePtr& node, const Nodes& arrays, bool& plain) {
  if (IsElement(*node) || !ReadsElement(node)) {
    operands_.push_back(IsElement(*node) ? arrays[node->index] : node);
    return operand_registers_.emplace_back(registers_++);
  }
  plain = plain && node->kernel != nullptr;
  Step step{node.get()};
  for (size_t i = 0; i < ArgumentCount(*node); ++i) {
    step.arguments.push_back(Add(node->children[i], arrays, plain));
  }
  step.result = registers_++;
  return steps_.emplace_back(std::move(step)).result;
}

std::string ScalarForm::Signature() const {
  std::string text = "each";
  for (const Step& step : steps_) {
    text += Cat(" ", step.node->name, ":", step.node->index, ":",
                static_cast<int>(step.node->comparison));
  }
  return text;
}

ScalarForm::Runner::Runner(const ScalarForm& form) : form_(form), registers_(form.registers_) {
  for (const Step& step : form.steps_) {
    std::vector<const Value*>& arguments = arguments_.emplace_back();
    for (const size_t index : step.arguments) arguments.push_back(&registers_[index]);
    states_.push_back(step.node->make_state ? step.node->make_state() : nullptr);
  }
}

Value ScalarForm::Runner::Run(Frame& frame) {
  for (size_t i = 0; i < form_.steps_.size(); ++i) {
    const Step& step = form_.steps_[i];
    registers_[step.result] =
        Invoke({step.node, &frame, arguments_[i].data(), arguments_[i].size(), states_[i].get()});
  }
  return registers_.back();
}

}  // namespace dquob::expr
