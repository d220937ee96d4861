#include "query/expr/assembler.h"

#include <algorithm>
#include <optional>
#include <utility>

namespace dquob::expr {
namespace {

// A term of an AND or OR, or several on one field.
struct Part {
  const Node* term = nullptr;
  std::optional<FieldFilter> filter;
};

std::vector<Part> MergeTerms(const Nodes& terms, bool truth, bool both) {
  // How far back to look for the same field, which keeps a huge condition linear.
  constexpr size_t kReach = 32;
  std::vector<Part> parts;
  for (const NodePtr& term : terms) {
    Part part{term.get(), FieldFilter::Of(*term, truth)};
    bool merged = false;
    for (size_t back = 1; part.filter && !merged && back <= std::min(kReach, parts.size());
         ++back) {
      Part& earlier = parts[parts.size() - back];
      if (earlier.term->facts.calls_user) break;
      merged = earlier.filter && earlier.filter->Combine(*part.filter, both);
    }
    if (!merged) parts.push_back(std::move(part));
  }
  return parts;
}

bool MayBeNull(const Node& node) {
  return node.op == Op::kConstant ? node.constant.null() : node.nullable;
}

}  // namespace

Assembler::Assembler(Program& program) : program_(program) {
  Add({.action = Action::kReject}, {});
  Add({.action = Action::kAccept}, {});
}

void Assembler::AssembleCondition(const Node& condition) {
  Link(Test(condition, true, kAccept, kReject));
}

void Assembler::AssembleValues(std::span<const NodePtr> values) {
  Label next = kAccept;
  for (size_t i = values.size(); i-- > 0;) next = Compute(*values[i], &program_.outputs_[i], next);
  Link(next);
}

Assembler::Label Assembler::Test(const Node& condition, bool truth, Label yes, Label no) {
  if (const auto filter = FieldFilter::Of(condition, truth)) return TestField(*filter, yes, no);
  const Label if_true = truth ? yes : no;
  const Label if_false = truth ? no : yes;
  if (const auto filter = RemainderFilter::Of(condition)) {
    const bool equal = condition.comparison == Comparison::kEqual;
    return TestRemainder(*filter, {equal ? if_true : if_false, equal ? if_false : if_true, no});
  }
  switch (condition.op) {
    case Op::kAnd:
    case Op::kOr:
      return TestJunction(condition, truth, yes, no);
    case Op::kNot:
      return Test(*condition.children[0], !truth, yes, no);
    case Op::kIsTrue:
      return Test(*condition.children[0], true, if_true, if_false);
    case Op::kIsNull:
      return Branch(*condition.children[0], {if_false, if_false, if_true});
    case Op::kLet:
      return Compute(*condition.children[0], Local(condition.index),
                     Test(*condition.children[1], truth, yes, no));
    default:
      return Branch(condition, {if_true, if_false, no});
  }
}

Assembler::Label Assembler::TestJunction(const Node& junction, bool truth, Label yes, Label no) {
  // An AND is true, and an OR false, only if every term is.
  const bool every = (junction.op == Op::kAnd) == truth;
  const std::vector<Part> parts = MergeTerms(junction.children, truth, every);
  Label next = every ? yes : no;
  for (auto part = parts.rbegin(); part != parts.rend(); ++part) {
    const Label pass = every ? next : yes;
    const Label fail = every ? no : next;
    next =
        part->filter ? TestField(*part->filter, pass, fail) : Test(*part->term, truth, pass, fail);
  }
  return next;
}

Assembler::Label Assembler::TestField(const FieldFilter& filter, Label yes, Label no) {
  const RootScalar& field = filter.field;
  Exits exits{yes, no, filter.passes_null ? yes : no, filter.Passes(field.absent) ? yes : no};
  std::vector<KeyRange> ranges = filter.ranges;
  if (ranges.empty()) {
    exits.yes = no;
    ranges.push_back({0, field.LastKey()});
  } else if (ranges.size() > 1 && ranges[0].first == 0 && ranges.back().last == field.LastKey()) {
    ranges[0].first = ranges.back().first;
    ranges.pop_back();
  }
  for (auto range = ranges.rbegin(); range != ranges.rend(); ++range) {
    exits.no = Add(Step::Range(field, *range), exits);
  }
  return exits.no;
}

Assembler::Label Assembler::TestRemainder(const RemainderFilter& filter, Exits exits) {
  exits.absent = exits.null;
  if (!filter.field.absent.null()) {
    exits.absent = filter.Matches(filter.field.absent) ? exits.yes : exits.no;
  }
  return Add(Step::Remainder(filter), exits);
}

Assembler::Label Assembler::Branch(const Node& node, Exits exits) {
  if (node.op == Op::kConstant) {
    if (node.constant.null()) return exits.null;
    return node.constant.boolean() ? exits.yes : exits.no;
  }
  Value* value = NewRegister();
  if (node.kernel != nullptr) return CallKernel(node, Action::kCallAndBranch, value, exits);
  return Compute(node, value, Add({.action = Action::kBranch, .source = value}, exits));
}

Assembler::Label Assembler::Compute(const Node& node, Value* result, Label next) {
  if (const Value* source = Place(node)) {
    return Add({.action = Action::kMove, .result = result, .source = source}, {next});
  }
  if (const auto field = RootScalar::Of(node); field && field->type != BaseType::kBool) {
    Step step = Step::Read(*field);
    step.result = result;
    step.source = &program_.registers_.emplace_back(field->absent);
    return Add(step, {next});
  }
  switch (node.op) {
    case Op::kAnd:
    case Op::kOr:
      return ComputeJunction(node, result, next);
    case Op::kCase:
    case Op::kCoalesce:
      return ComputeChoice(node, result, next);
    case Op::kLet:
      return Compute(*node.children[0], Local(node.index),
                     Compute(*node.children[1], result, next));
    case Op::kNot:
      return Branch(*node.children[0],
                    {Set(result, Value::Bool(false), next), Set(result, Value::Bool(true), next),
                     Set(result, {}, next)});
    case Op::kIsNull:
    case Op::kIsTrue: {
      const Label no = Set(result, Value::Bool(false), next);
      return Test(node, true, Set(result, Value::Bool(true), next), no);
    }
    default:
      return CallKernel(node, Action::kCall, result, {next});
  }
}

Assembler::Label Assembler::ComputeJunction(const Node& junction, Value* result, Label next) {
  const bool decisive = junction.op == Op::kOr;
  const Label decided = Set(result, Value::Bool(decisive), next);
  for (auto term = junction.children.rbegin(); term != junction.children.rend(); ++term) {
    next = Branch(
        **term, {decisive ? decided : next, decisive ? next : decided, Set(result, Value(), next)});
  }
  return Set(result, Value::Bool(!decisive), next);
}

Assembler::Label Assembler::ComputeChoice(const Node& choice, Value* result, Label next) {
  const Nodes& children = choice.children;
  Label rest = Compute(*children.back(), result, next);
  for (size_t i = children.size() - 1; i > 0;) {
    if (choice.op == Op::kCase) {
      i -= 2;
      rest = Test(*children[i], true, Compute(*children[i + 1], result, next), rest);
    } else {
      const Label check = Add({.action = Action::kBranch, .source = result}, {next, next, rest});
      rest = Compute(*children[--i], result, check);
    }
  }
  return rest;
}

Assembler::Label Assembler::CallKernel(const Node& node, Action action, Value* result,
                                       Exits exits) {
  std::vector<const Value*>& arguments = program_.argument_lists_.emplace_back(ArgumentCount(node));
  void* state = node.make_state ? program_.states_.emplace_back(node.make_state()).get() : nullptr;
  std::vector<const Value*>& guards = program_.argument_lists_.emplace_back();
  std::vector<Value*> registers(arguments.size());
  for (size_t i = 0; i < arguments.size(); ++i) {
    const Node& child = *node.children[i];
    arguments[i] = Place(child);
    if (arguments[i] == nullptr) arguments[i] = registers[i] = NewRegister();
    if (node.strict && MayBeNull(child)) guards.push_back(arguments[i]);
  }
  const bool reads_text =
      !node.own_facts.inline_safe &&
      std::ranges::any_of(node.children, [](const NodePtr& n) { return n->kind() == Kind::kText; });
  Label next = Add({.action = action,
                    .reads_text = reads_text,
                    .result = result,
                    .kernel = node.kernel,
                    .call = {&node, &program_.frame_, arguments.data(), arguments.size(), state},
                    .guards = guards},
                   exits);
  for (size_t i = arguments.size(); i-- > 0;) {
    if (registers[i] != nullptr) next = Compute(*node.children[i], registers[i], next);
  }
  return next;
}

Assembler::Label Assembler::Set(Value* result, Value constant, Label next) {
  const Value* source = &program_.registers_.emplace_back(constant);
  return Add({.action = Action::kMove, .result = result, .source = source}, {next});
}

const Value* Assembler::Place(const Node& node) {
  if (node.op == Op::kConstant) return &node.constant;
  if (node.op == Op::kLocal) return Local(node.index);
  if (node.op != Op::kInput) return nullptr;
  for (const Program::Root& root : program_.roots_) {
    if (root.input == node.index) return root.table;
  }
  return program_.roots_.emplace_back(Program::Root{node.index, NewRegister()}).table;
}

Value* Assembler::Local(size_t index) {
  Value*& local = locals_[index];
  if (local == nullptr) local = NewRegister();
  return local;
}

Assembler::Label Assembler::Add(const Step& step, Exits exits) {
  drafts_.push_back({step, exits});
  return drafts_.size() - 1;
}

void Assembler::Link(Label entry) {
  std::vector<Step>& steps = program_.steps_;
  steps.resize(drafts_.size());
  // Reversed, so that the program runs forwards through memory.
  const auto at = [&](Label label) { return &steps[steps.size() - 1 - label]; };
  for (Label label = 0; label < drafts_.size(); ++label) {
    const Exits& exits = drafts_[label].exits;
    Step& step = *at(label);
    step = drafts_[label].step;
    step.yes = at(exits.yes);
    step.no = at(exits.no);
    step.null = at(exits.null);
    step.absent = at(exits.absent);
  }
  program_.entry_ = at(entry);
}

}  // namespace dquob::expr
