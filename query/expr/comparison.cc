#include "query/expr/comparison.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <string>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "query/expr/array/hooks.h"
#include "query/expr/casts.h"
#include "query/expr/constants.h"
#include "query/expr/days.h"
#include "query/expr/kernel.h"
#include "query/expr/numbers.h"
#include "query/expr/time_units.h"

namespace dquob::expr {
namespace {

Value Outcome(const Call& call, int order) {
  return Value::Bool(Holds(call.node->comparison, order));
}

template <typename T>
int Order(T a, T b) {
  return static_cast<int>(a > b) - static_cast<int>(a < b);
}

Value CompareSigned(const Call& call) {
  return Outcome(call, Order(call[0].integer(), call[1].integer()));
}

Value CompareReals(const Call& call) {
  if (std::isunordered(call[0].real(), call[1].real())) return {};
  return Outcome(call, Order(call[0].real(), call[1].real()));
}

Value CompareTexts(const Call& call) {
  return Outcome(call, Order(call[0].text().compare(call[1].text()), 0));
}

Value CompareTextsForEquality(const Call& call) {
  return Outcome(call, call[0].text() == call[1].text() ? 0 : 1);
}

Value CompareMixed(const Call& call) {
  const std::partial_ordering order = Compare(call[0], call.kind(0), call[1], call.kind(1));
  if (order == std::partial_ordering::unordered) return {};
  return Outcome(call, static_cast<int>(order > 0) - static_cast<int>(order < 0));
}

Kernel ComparisonKernel(Comparison comparison, Kind a, Kind b) {
  if (a == Kind::kText) {
    return comparison <= Comparison::kNotEqual ? CompareTextsForEquality : CompareTexts;
  }
  if (IsFloating(a) && IsFloating(b)) return CompareReals;
  const auto is_signed = [](Kind k) { return !IsFloating(k) && k != Kind::kUint; };
  return is_signed(a) && is_signed(b) ? CompareSigned : CompareMixed;
}

bool IsNan(const Value& value, Kind kind) { return IsFloating(kind) && std::isnan(value.real()); }

Value AreDistinct(const Call& call) {
  if (call[0].null() || call[1].null()) return Value::Bool(call[0].null() != call[1].null());
  if (IsNan(call[0], call.kind(0)) && IsNan(call[1], call.kind(1))) return Value::Bool(false);
  return Value::Bool(Compare(call[0], call.kind(0), call[1], call.kind(1)) != 0);
}

// Comparing text takes as long as the shorter operand, so a constant bounds it.
Facts ComparisonFacts(const Node& left, const Node& right) {
  if (left.kind() != Kind::kText) return {.cost = 1};
  constexpr uint64_t kBytesPerUnit = 32;
  for (const Node* side : {&left, &right}) {
    if (side->op == Op::kConstant) return {.cost = 3 + side->constant.length() / kBytesPerUnit};
  }
  return Heavy(5);
}

bool AreComparable(Kind a, Kind b) {
  if (a > b) std::swap(a, b);
  if (!IsComparable(b)) return false;
  return a == b || a == Kind::kNull || IsNumber(b) || (IsTemporal(b) && IsIntegral(a));
}

absl::Status Mismatch(const Context& context, const Node& left, const Node& right, Span span) {
  const auto either = [&](auto test) { return test(left.kind()) || test(right.kind()); };
  const auto is = [](Kind wanted) { return [wanted](Kind kind) { return kind == wanted; }; };
  std::string_view fix = "use CAST to give them one type";
  if (!IsComparable(left.kind()) || !IsComparable(right.kind())) {
    fix = "compare a field or element of it";
  } else if (either(is(Kind::kText)) && either(IsNumber)) {
    fix = "write a number without quotes and text within them, or use CAST";
  } else if (either(is(Kind::kTimestamp)) && either(IsFloating)) {
    fix = "use to_timestamp(seconds) or epoch(timestamp)";
  } else if (either(is(Kind::kDuration)) && either(IsFloating)) {
    fix = "give the number a unit, as in 1.5s";
  }
  return context.Error(span, "cannot compare ", left.type.Describe(), " with ",
                       right.type.Describe(), "; ", fix);
}

absl::Status CheckComparable(const Context& context, const Node& left, const Node& right,
                             Span span) {
  if (!AreComparable(left.kind(), right.kind())) return Mismatch(context, left, right, span);
  DQUOB_RETURN_IF_ERROR(CheckComparedHasUnit(context, right, left));
  return CheckComparedHasUnit(context, left, right);
}

absl::Status PrepareOperands(const Context& context, NodePtr& left, NodePtr& right, Span span) {
  DQUOB_RETURN_IF_ERROR(Adapt(context.Freed(), left, right));
  ReadDaysAsDuration(left, right);
  // An enum beside text that is not a constant goes by its name.
  if (left->kind() == Kind::kText && right->type.enumeration() != nullptr) {
    right = MakeConversion(right, Kind::kText);
  } else if (right->kind() == Kind::kText && left->type.enumeration() != nullptr) {
    left = MakeConversion(left, Kind::kText);
  }
  return CheckComparable(context, *left, *right, span);
}

// Whether `member`, of the kAnyMember `any`, may be compared with `other` at all. A parameter could
// pass for text as well as for a number, but "25" is not meant to be less than "99".
bool TakesPart(const Node& any, const Node& member, const Node& other) {
  if (IsSequence(member.kind())) return false;
  if (IsNumber(member.kind()) || other.op != Op::kParameter) return true;
  return !IsNumber(NaturalKind(other)) ||
         std::ranges::none_of(any.children, [](const NodePtr& n) { return IsNumber(n->kind()); });
}

struct ChoiceSet {
  absl::flat_hash_set<uint64_t> numbers;  // As the tested value's kind holds them.
  absl::flat_hash_set<std::string> texts;
  size_t longest = 0;
  bool has_unknown = false;  // A NULL or NaN, which makes every miss unknown.

  Value Answer(bool found) const { return found || !has_unknown ? Value::Bool(found) : Value(); }
};

// Adding zero turns -0.0 into 0.0.
uint64_t RealKey(double x) { return Value::Real(x + 0.0).bits(); }

void AddChoice(const Node& choice, Kind kind, ChoiceSet& set) {
  const Value& value = choice.constant;
  if (value.null() || IsNan(value, choice.kind())) {
    set.has_unknown = true;
  } else if (kind == Kind::kText) {
    set.texts.emplace(value.text());
    set.longest = std::max<size_t>(set.longest, value.length());
  } else {
    Frame frame;
    const Kind held = IsFloating(kind) ? Kind::kDouble : kind;
    const Value same = Convert(value, choice.type, held, frame);
    if (same.null() || Compare(same, held, value, choice.kind()) != 0) return;
    set.numbers.insert(IsFloating(kind) ? RealKey(same.real()) : same.bits());
  }
}

Value FindInteger(const Call& call) {
  const auto& set = call.data<ChoiceSet>();
  return set.Answer(set.numbers.contains(call[0].bits()));
}

Value FindReal(const Call& call) {
  if (std::isnan(call[0].real())) return {};
  const auto& set = call.data<ChoiceSet>();
  return set.Answer(set.numbers.contains(RealKey(call[0].real())));
}

Value FindText(const Call& call) {
  const auto& set = call.data<ChoiceSet>();
  return set.Answer(call[0].length() <= set.longest && set.texts.contains(ToAbsl(call[0].text())));
}

}  // namespace

bool MayRepeat(const Node& node) {
  constexpr uint64_t kSmall = 16;
  if (node.facts.calls_user) return false;
  const bool cheap = node.facts.nodes <= kSmall && node.facts.cost <= kSmall;
  return cheap || node.kind() == Kind::kOpen || node.op == Op::kConstant;
}

NodePtr MakeComparison(Comparison comparison, NodePtr left, NodePtr right, Span span) {
  const Facts facts = ComparisonFacts(*left, *right);
  const Kernel kernel = ComparisonKernel(comparison, left->kind(), right->kind());
  return Make({.op = Op::kCompare,
               .type = ValueType::Of(Kind::kBool),
               .children = {std::move(left), std::move(right)},
               .span = span,
               .facts = facts,
               .comparison = comparison,
               .kernel = kernel});
}

Bound BindComparison(const Context& context, Comparison comparison, NodePtr left, NodePtr right,
                     Span span) {
  // Each member of a union is compared in its own type, which keeps that exact.
  if (right->op == Op::kAnyMember && left->op != Op::kAnyMember && MayRepeat(*left)) {
    return BindComparison(context, Mirrored(comparison), right, left, span);
  }
  if (left->op == Op::kAnyMember && right->op != Op::kAnyMember && MayRepeat(*right)) {
    return ForEachMember(left, [&](const NodePtr& member) -> Bound {
      if (!TakesPart(*left, *member, *right)) return Mismatch(context, *member, *right, span);
      return BindComparison(context, comparison, member, right, span);
    });
  }
  if (IsSequence(left->kind()) || IsSequence(right->kind())) {
    return BindArrayComparison(context, comparison, left, right, span);
  }
  DQUOB_RETURN_IF_ERROR(PrepareOperands(context, left, right, span));
  return MakeComparison(comparison, std::move(left), std::move(right), span);
}

Bound BindDistinct(const Context& context, NodePtr left, NodePtr right, Span span) {
  DQUOB_RETURN_IF_ERROR(PrepareOperands(context, left, right, span));
  const Facts facts = ComparisonFacts(*left, *right);
  return Make({.op = Op::kCall,
               .type = ValueType::Of(Kind::kBool),
               .children = {std::move(left), std::move(right)},
               .span = span,
               .facts = facts,
               .name = "is distinct from",
               .kernel = AreDistinct,
               .strict = false});
}

Bound BindInSet(const Context& context, const NodePtr& value, const Nodes& choices, Span span) {
  if (value->op == Op::kAnyMember) {
    return ForEachMember(value, [&](const NodePtr& member) -> Bound {
      if (!TakesPart(*value, *member, *choices[0])) {
        return Mismatch(context, *member, *choices[0], span);
      }
      return BindInSet(context, member, choices, span);
    });
  }
  auto set = std::make_shared<ChoiceSet>();
  Nodes children = {value};
  for (const NodePtr& written : choices) {
    DQUOB_ASSIGN_OR_RETURN(NodePtr choice, Beside(context.Freed(), written, value->type));
    DQUOB_RETURN_IF_ERROR(CheckComparable(context, *value, *choice, choice->span));
    AddChoice(*choice, value->kind(), *set);
    children.push_back(std::move(choice));
  }
  Kernel kernel = IsFloating(value->kind()) ? FindReal : FindInteger;
  if (value->kind() == Kind::kText) kernel = FindText;
  const uint64_t cost = value->kind() == Kind::kText ? 6 + set->longest / 16 : 3;
  return Make({.op = Op::kIn,
               .type = ValueType::Of(Kind::kBool),
               .children = std::move(children),
               .span = span,
               .facts = {.cost = cost},
               .kernel = kernel,
               .data = std::move(set)});
}

}  // namespace dquob::expr
