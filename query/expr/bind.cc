#include "query/expr/bind.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "absl/strings/match.h"
#include "query/expr/binder.h"
#include "query/expr/compiled.h"
#include "query/expr/names.h"
#include "query/expr/optimiser.h"
#include "query/syntax/printer.h"

namespace dquob::expr {
namespace {

// Of all the terms that run inside Publish for one input: a few microseconds.
constexpr uint64_t kMaxInlineCost = 1000;

struct Conjunct {
  const ast::Expr* syntax;
  bool negated;
};

// NOT (a OR b) is NOT a AND NOT b. Only the optimiser looks through NOT.
void Split(const ast::Expr& syntax, bool negated, bool optimise, std::vector<Conjunct>& out) {
  if (syntax.kind == (negated ? ast::Kind::kOr : ast::Kind::kAnd)) {
    for (const ast::Expr& term : syntax.children) Split(term, negated, optimise, out);
  } else if (syntax.kind == ast::Kind::kNot && optimise) {
    Split(syntax.children[0], !negated, optimise, out);
  } else {
    out.push_back({&syntax, negated});
  }
}

// Rewrites `syntax` to mean the same in `SELECT * FROM channel`. Gives false if it cannot.
bool DropAliases(const Scope& scope, const std::string& channel, ast::Expr& syntax) {
  const bool relates_inputs =
      IsTemporal(syntax.kind) && syntax.children[0].kind == ast::Kind::kName;
  if (relates_inputs || WholeInput(scope, syntax)) return false;
  if (Qualifier(scope, syntax)) {
    syntax.kind = ast::Kind::kName;
    syntax.children.clear();
    return true;
  }
  for (ast::Expr& child : syntax.children) {
    if (!DropAliases(scope, channel, child)) return false;
  }
  // There, a field with the channel's own name would be taken for its alias.
  return syntax.kind != ast::Kind::kField || syntax.children[0].kind != ast::Kind::kName ||
         !absl::EqualsIgnoreCase(syntax.children[0].text, channel);
}

absl::StatusOr<Term> BindTerm(const Scope& scope, Binder& binder, Conjunct conjunct, bool movable) {
  DQUOB_ASSIGN_OR_RETURN(NodePtr condition, binder.BindCondition(*conjunct.syntax));
  ast::Expr syntax;
  if (conjunct.negated) {
    condition = MakeLogic(Op::kNot, {condition}, condition->span);
    syntax = {.kind = ast::Kind::kNot, .children = {*conjunct.syntax}};
  } else {
    syntax = *conjunct.syntax;
  }
  // These are the facts of the text, which hold whatever its parameters are.
  const Facts& facts = condition->facts;
  Term term{.condition = scope.optimise ? Optimise(condition) : condition,
            .text = PrintConjunct(syntax),
            .movable = movable && facts.pure};
  if (term.movable && std::has_single_bit(facts.inputs) && !facts.calls_user &&
      !facts.reads_supplied &&
      DropAliases(scope, scope.inputs[std::countr_zero(facts.inputs)].channel.name, syntax)) {
    term.pushdown = PrintConjunct(syntax);
  }
  return term;
}

bool IsAlwaysTrue(const Term& term) {
  const Node& node = *term.condition;
  return node.op == Op::kConstant && !node.constant.null() && node.constant.boolean();
}

std::string Join(std::span<const Term> terms, std::string Term::*text) {
  std::string all;
  for (const Term& term : terms) {
    if (!(term.*text).empty()) absl::StrAppend(&all, all.empty() ? "" : " AND ", term.*text);
  }
  return all;
}

Parameter ToParameter(Kind kind, const Value& value) {
  if (value.null()) return {};
  if (kind == Kind::kBool) return value.boolean();
  if (kind == Kind::kUint) return value.bits();
  if (IsFloating(kind)) return value.real();
  if (kind == Kind::kText) return std::string(value.text());
  return value.integer();
}

Bound BindWithNoInput(const ast::Expr& syntax, const Scope& scope) {
  const Scope empty{
      .source = scope.source, .parameters = scope.parameters, .registry = scope.registry};
  return Binder(empty).Bind(syntax, {scope.source, true});
}

absl::StatusOr<Parameter> ValueOfConstant(const NodePtr& value, const Source& source, Span span) {
  if (!IsComparable(value->kind()) || !value->facts.pure) {
    return source.Error(span, "only a constant number, text or time can stand here");
  }
  Values compiled(std::span(&value, 1));
  const std::span<const Value> result = compiled.Evaluate({});
  if (result.empty()) return source.At(span, compiled.error());
  return ToParameter(value->kind(), result[0]);
}

}  // namespace

absl::StatusOr<NodePtr> BindValue(const ast::Expr& syntax, const Scope& scope) {
  DQUOB_ASSIGN_OR_RETURN(NodePtr value, Binder(scope).BindValue(syntax));
  return scope.optimise ? Optimise(value) : value;
}

absl::StatusOr<Parameter> BindConstant(const ast::Expr& syntax, const Scope& scope, Kind wanted) {
  DQUOB_ASSIGN_OR_RETURN(NodePtr value, BindWithNoInput(syntax, scope));
  if (wanted != Kind::kNull) {
    DQUOB_ASSIGN_OR_RETURN(value, Expect({scope.source, true}, value, wanted, "this place"));
  } else if (value->op == Op::kParameter) {
    return scope.parameters->at(value->name);
  }
  return ValueOfConstant(value, *scope.source, syntax.span);
}

absl::StatusOr<Parameter> BindLength(const ast::Expr& syntax, const Scope& scope,
                                     bool takes_steps) {
  DQUOB_ASSIGN_OR_RETURN(NodePtr value, BindWithNoInput(syntax, scope));
  DQUOB_ASSIGN_OR_RETURN(value,
                         ExpectLength({scope.source, true}, value, "this place", takes_steps));
  return ValueOfConstant(value, *scope.source, syntax.span);
}

absl::StatusOr<std::vector<Term>> BindTerms(const ast::Expr& condition, const Scope& scope) {
  std::vector<Conjunct> conjuncts;
  Split(condition, false, scope.optimise, conjuncts);
  Binder binder(scope);
  std::vector<Term> terms;
  bool movable = true;
  for (const Conjunct& conjunct : conjuncts) {
    DQUOB_ASSIGN_OR_RETURN(Term term, BindTerm(scope, binder, conjunct, movable));
    movable = term.movable;
    if (!scope.optimise || !IsAlwaysTrue(term)) terms.push_back(std::move(term));
  }
  if (!scope.optimise) return terms;
  Nodes conditions;
  for (const Term& term : terms) conditions.push_back(term.condition);
  std::vector<Term> ordered;
  for (const size_t i : CheapFirst(conditions)) ordered.push_back(std::move(terms[i]));
  return ordered;
}

std::vector<Term> TakeInlineTerms(std::vector<Term>& terms, size_t input) {
  std::vector<Term> taken;
  std::vector<Term> rest;
  uint64_t cost = 0;
  for (Term& term : terms) {
    const Facts& facts = term.facts();
    const bool take = term.movable && facts.inline_safe &&
                      (facts.inputs & ~(uint64_t{1} << input)) == 0 &&
                      cost + facts.cost <= kMaxInlineCost;
    if (take) cost += facts.cost;
    (take ? taken : rest).push_back(std::move(term));
  }
  terms = std::move(rest);
  return taken;
}

NodePtr AllOf(std::span<const Term> terms) {
  Nodes conditions;
  for (const Term& term : terms) {
    const Node& node = *term.condition;
    // Flat, so that the assembler can merge terms on one field.
    if (node.op == Op::kAnd) {
      conditions.insert(conditions.end(), node.children.begin(), node.children.end());
    } else {
      conditions.push_back(term.condition);
    }
  }
  return MakeLogic(Op::kAnd, std::move(conditions));
}

std::string TextOf(std::span<const Term> terms) { return Join(terms, &Term::text); }

std::string PushdownOf(std::span<const Term> terms) { return Join(terms, &Term::pushdown); }

}  // namespace dquob::expr
