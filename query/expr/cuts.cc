#include "query/expr/cuts.h"

#include <algorithm>
#include <bit>
#include <memory>

#include "absl/container/flat_hash_map.h"
#include "base/names.h"
#include "base/status.h"
#include "query/expr/array/hooks.h"
#include "query/expr/binder.h"
#include "query/expr/names.h"
#include "query/expr/optimiser.h"
#include "query/expr/paths.h"
#include "query/share/signature.h"
#include "query/syntax/parser.h"
#include "query/syntax/printer.h"
#include "query/syntax/walk.h"
#include "schemas/lookup.h"

namespace dquob::expr {
namespace {

// Each part that may be a cut is copied, printed and bound again, so this keeps compiling linear.
constexpr size_t kMaxCutNodes = 100;

bool IsShort(const ast::Expr& syntax) {
  size_t nodes = 0;
  size_t bytes = 0;
  return !AnyPart(syntax, [&](const ast::Expr& part) {
    return ++nodes > kMaxCutNodes || (bytes += part.text.size()) > Cut::kMaxBytes;
  });
}

bool HasFormOfCut(const ast::Expr& syntax) {
  using enum ast::Kind;
  return syntax.kind == kIndex || syntax.kind == kField || syntax.kind == kCall ||
         syntax.kind == kIsNull;
}

// Whether it takes a sequence, or chooses among nodes that do, as for the members of a union.
bool TakesSequence(const Node& node) {
  return std::ranges::any_of(node.children, [&](const NodePtr& child) {
    const bool passes_on =
        node.kernel == nullptr || node.op == Op::kField || node.op == Op::kMember;
    return IsSequence(child->kind()) || (passes_on && TakesSequence(*child));
  });
}

bool IsRootField(const Node& node) {
  return node.op == Op::kField && node.children[0]->op == Op::kInput;
}

bool IsFieldPath(const Node& node) {
  if (node.op != Op::kField && node.op != Op::kMember) return node.op == Op::kInput;
  return IsFieldPath(*node.children[0]);
}

// As Same, whichever input each reads and however their locals are numbered.
bool AreAlike(const Node& a, const Node& b) {
  if (a.op != b.op || a.type != b.type) return false;
  if (a.op == Op::kConstant) return Same(a, b);
  const bool is_numbered = a.op == Op::kInput || a.op == Op::kLet || a.op == Op::kLocal;
  return (is_numbered || a.index == b.index) && a.field == b.field &&
         a.comparison == b.comparison && a.name == b.name && a.kernel == b.kernel &&
         std::ranges::equal(a.children, b.children,
                            [](const NodePtr& x, const NodePtr& y) { return AreAlike(*x, *y); });
}

// One input with no name, so that every name is a field's.
Scope ScopeOfCut(const Source& source, const Parameters& parameters, const Schema& schema) {
  return {
      .source = &source, .inputs = {{.channel = {.schema = schema}}}, .parameters = &parameters};
}

// Spells an expression on one input as a Cut.
class CutSpeller {
 public:
  CutSpeller(const Scope& scope, size_t input) : scope_(scope), input_(input) {}

  // Nothing if another node might not compute `node` from the text.
  std::optional<Cut> Spell(const ast::Expr& syntax, const Node& node) {
    ast::Expr text = syntax;
    ast::Expr form = syntax;
    if (!Rename(text, form)) return std::nullopt;
    cut_.text = Print(text);
    NoteShapes(node);
    const ValueType& type = node.type;
    cut_.form = Cat(Print(form), " ", static_cast<int>(type.kind), " ",
                    static_cast<int>(type.stored.element), " ", type.rank, values_);
    if (std::max(cut_.text.size(), cut_.form.size()) > Cut::kMaxBytes) return std::nullopt;
    // A parameter takes its type from its surroundings, which the other node will not see.
    const Scope alone =
        ScopeOfCut(*scope_.source, cut_.parameters, scope_.inputs[input_].channel.schema);
    const Bound again = Binder(alone).BindValue(text);
    if (!again.ok() || !AreAlike(**again, node)) return std::nullopt;
    return std::move(cut_);
  }

 private:
  bool Rename(ast::Expr& text, ast::Expr& form) {
    if (text.kind == ast::Kind::kParameter) return NoteParameter(text, form);
    if (text.kind == ast::Kind::kName || Qualifier(scope_, text)) return NoteColumn(text, form);
    for (size_t i = 0; i < text.children.size(); ++i) {
      if (!Rename(text.children[i], form.children[i])) return false;
    }
    return true;
  }

  bool NoteColumn(ast::Expr& text, ast::Expr& form) {
    const Bound field = BindInInput(scope_, input_, text);
    if (!field.ok() || !IsRootField(**field)) return false;
    const std::string& name = (*field)->field->name;
    const auto position = std::ranges::find(cut_.columns, name) - cut_.columns.begin();
    if (position == std::ssize(cut_.columns)) cut_.columns.push_back(name);
    text = {.kind = ast::Kind::kName, .span = text.span, .token = text.token, .text = name};
    form = {.kind = ast::Kind::kName, .text = Cat("c", position)};
    return true;
  }

  // The fields that the text does not name, since they only give another its shape.
  void NoteShapes(const Node& node) {
    if (IsRootField(node) && std::ranges::count(cut_.columns, node.field->name) == 0) {
      cut_.columns.push_back(node.field->name);
    }
    for (const NodePtr& child : node.children) NoteShapes(*child);
  }

  bool NoteParameter(const ast::Expr& text, ast::Expr& form) {
    if (scope_.parameters == nullptr) return false;
    auto found = scope_.parameters->find(text.text);
    if (found == scope_.parameters->end()) {
      std::vector<std::string> names;
      for (const auto& [name, value] : *scope_.parameters) names.push_back(name);
      const std::optional<size_t> match = FindName(text.text, names);
      if (!match) return false;
      found = scope_.parameters->find(names[*match]);
    }
    SignValue(found->second, values_);
    if (values_.size() > Cut::kMaxBytes) return false;
    cut_.parameters.insert(*found);
    form.text = "p";
    return true;
  }

  const Scope& scope_;
  const size_t input_;
  Cut cut_;
  std::string values_;  // Of the parameters, for each use.
};

std::string SlotsOf(const Cut& cut, const Schema& schema) {
  const Object& table = ModelOf(schema).root_table();
  std::string slots;
  for (const std::string& column : cut.columns) {
    for (const size_t position : SpeltAlike(table, column)) {
      const Field& field = table.fields[position];
      if (field.name != column) continue;
      slots.append(reinterpret_cast<const char*>(&field.offset), sizeof(field.offset));
    }
  }
  return slots;
}

void RenameColumns(ast::Expr& syntax, const std::vector<std::string>& from,
                   const std::vector<std::string>& to) {
  if (syntax.kind == ast::Kind::kName) {
    syntax.text = to.at(std::ranges::find(from, syntax.text) - from.begin());
  }
  for (ast::Expr& child : syntax.children) RenameColumns(child, from, to);
}

}  // namespace

bool MayBeCut(const ast::Expr& syntax, const Node& node) {
  const Facts& facts = node.facts;
  if (!HasFormOfCut(syntax) || !std::has_single_bit(facts.inputs) || !facts.pure ||
      facts.calls_user || facts.reads_supplied || !FitsAnnex(node.type) || !IsShort(syntax)) {
    return false;
  }
  if (syntax.kind == ast::Kind::kIndex) return true;
  return (IsComparable(node.kind()) || Summarises(node)) && TakesSequence(node);
}

class CutLog::Placer {
 public:
  Placer(CutLog& log, const Scope& scope,
         std::span<const std::pair<NodePtr, const ast::Expr*>> cuttable)
      : log_(log), scope_(scope) {
    for (const auto& [node, syntax] : cuttable) syntax_.emplace(node.get(), syntax);
  }

  NodePtr Rewrite(const NodePtr& node) {
    if (node->facts.inputs == 0 || &Uncut(*node) != node.get()) return node;
    if (const auto found = syntax_.find(node.get()); found != syntax_.end()) {
      if (NodePtr cut = TryCut(node, *found->second)) return cut;
    }
    Nodes children;
    children.reserve(node->children.size());
    for (const NodePtr& child : node->children) children.push_back(Rewrite(child));
    return children == node->children ? node : WithChildren(*node, std::move(children));
  }

 private:
  NodePtr TryCut(const NodePtr& node, const ast::Expr& syntax) {
    const auto input = static_cast<size_t>(std::countr_zero(node->facts.inputs));
    const ChannelType& channel = scope_.inputs[input].channel;
    // The planner knows a clock's field by its path.
    const std::string path = PathOf(*node);
    if (!path.empty() && (path == channel.time_field || path == channel.step_field)) return nullptr;
    std::optional<Cut> cut = CutSpeller(scope_, input).Spell(syntax, *node);
    if (!cut) return nullptr;
    NodePtr result = FromAnnexOr(node, RootOf(scope_, input, node->span), cut->form,
                                 SlotsOf(*cut, channel.schema));
    log_.needs_[input].cuts.insert(*std::move(cut));
    log_.spellings_.insert(Print(syntax));
    return result;
  }

  CutLog& log_;
  const Scope& scope_;
  absl::flat_hash_map<const Node*, const ast::Expr*> syntax_;
};

NodePtr CutLog::Place(const NodePtr& value, const Scope& scope,
                      std::span<const std::pair<NodePtr, const ast::Expr*>> cuttable) {
  NodePtr result = cuttable.empty() ? value : Placer(*this, scope, cuttable).Rewrite(value);
  if (!IsFieldPath(*result)) NoteColumns(*result, needs_);
  return result;
}

bool CutLog::Has(const ast::Expr& syntax) const {
  return !spellings_.empty() && HasFormOfCut(syntax) && IsShort(syntax) &&
         spellings_.contains(Print(syntax));
}

void NoteColumns(const Node& value, std::span<Need> needs) {
  if (value.facts.inputs == 0 || &Uncut(value) != &value) return;
  if (IsRootField(value)) {
    needs[value.children[0]->index].columns.insert(value.field->name);
  } else if (value.op == Op::kInput) {
    needs[value.index].whole = true;
  } else {
    for (const NodePtr& child : value.children) NoteColumns(*child, needs);
  }
}

std::optional<BoundCut> BindCut(const Cut& cut, const Schema& schema) {
  const Source source{.text = cut.text};
  const absl::StatusOr<ast::Expr> syntax = ParseExpression(source);
  if (!syntax.ok() || !IsShort(*syntax)) return std::nullopt;
  Scope scope = ScopeOfCut(source, cut.parameters, schema);
  scope.cuts = std::make_shared<CutLog>(1);
  const Bound value = Binder(scope).BindValue(*syntax);
  if (!value.ok() || &Uncut(**value) == value->get()) return std::nullopt;
  if (!scope.cuts->needs()[0].cuts.contains(cut)) return std::nullopt;
  return BoundCut{Optimise(*value), cut.form, SlotsOf(cut, schema)};
}

std::optional<Cut> OfColumns(const Cut& cut, std::vector<std::string> columns) {
  absl::StatusOr<ast::Expr> syntax = ParseExpression({.text = cut.text});
  if (!syntax.ok()) return std::nullopt;
  RenameColumns(*syntax, cut.columns, columns);
  Cut renamed{Print(*syntax), cut.parameters, std::move(columns), cut.form};
  if (renamed.text.size() > Cut::kMaxBytes) return std::nullopt;
  return renamed;
}

}  // namespace dquob::expr
