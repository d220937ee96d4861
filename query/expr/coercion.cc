#include "query/expr/coercion.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "query/expr/array/hooks.h"
#include "query/expr/casts.h"
#include "query/expr/constants.h"
#include "query/expr/numbers.h"

namespace dquob::expr {
namespace {

NodePtr MakeCoalesce(Nodes values, const ValueType& type, Span span) {
  if (values.size() == 1) return values[0];
  return Make({.op = Op::kCoalesce, .type = type, .children = std::move(values), .span = span});
}

// The comparable kind that can hold values of both, if there is one.
std::optional<Kind> CommonKind(Kind a, Kind b) {
  if (a > b) std::swap(a, b);
  if (!IsComparable(b)) return std::nullopt;
  if (a == b || a == Kind::kNull) return b;
  if (IsNumber(b) || (IsTemporal(b) && IsIntegral(a))) return b;
  return std::nullopt;
}

bool HaveOneType(const Nodes& nodes) {
  return std::ranges::all_of(nodes, [&](const NodePtr& n) { return n->type == nodes[0]->type; });
}

// The alternatives of a kAnyMember that can stand for `wanted`, converted to one type.
Nodes PickMembers(const Node& any, Kind wanted) {
  Nodes picked;
  std::ranges::copy_if(any.children, std::back_inserter(picked), [&](const NodePtr& member) {
    const Kind own = member->kind();
    return own == wanted || (IsNumber(own) && IsNumber(wanted)) ||
           (IsSequence(own) && IsSequence(wanted));
  });
  if (IsSequence(wanted)) UnifySequences(picked);
  if (HaveOneType(picked)) return picked;
  const ValueType first = picked[0]->type;
  if (!IsComparable(wanted)) {
    std::erase_if(picked, [&](const NodePtr& n) { return n->type != first; });
    return picked;
  }
  // Only a double comes near to holding every number of two kinds.
  const bool one_kind = std::ranges::count(picked, first.kind, &Node::kind) == std::ssize(picked);
  for (NodePtr& member : picked) {
    member = MakeConversion(member, one_kind ? first.kind : Kind::kDouble);
  }
  return picked;
}

Nodes ChooseMembers(const Node& any, Kind preferred) {
  for (const Kind kind : {preferred, Kind::kDouble, Kind::kText}) {
    if (Nodes picked = PickMembers(any, kind); !picked.empty()) return picked;
  }
  return PickMembers(any, any.children[0]->kind());
}

NodePtr SettleMembers(const Node& any, Kind preferred) {
  const Nodes chosen = ChooseMembers(any, preferred);
  return MakeCoalesce(chosen, chosen[0]->type, any.span);
}

// With no context, numbers or else text are what a shared field means. Among its other types
// nothing could choose.
Bound SettleMembersAlone(const Context& context, const Node& any) {
  const Nodes chosen = ChooseMembers(any, Kind::kDouble);
  const ValueType type = chosen[0]->type;
  if (IsNumber(type.kind) || type.kind == Kind::kText || chosen.size() == any.children.size()) {
    return MakeCoalesce(chosen, type, any.span);
  }
  return context.Error(any.span, "the members of the union give this field types that no one ",
                       "column can hold; name the member, as in union.Member.field");
}

// Whether it takes its type from the others that it is unified with.
bool Adapts(const Node& node) {
  return node.literal || node.kind() == Kind::kNull || node.op == Op::kParameter;
}

// The type that can hold all of `nodes` that `counts` accepts; NULL's if there are none.
template <typename Filter>
absl::StatusOr<ValueType> CommonType(const Context& context, const Nodes& nodes,
                                     std::string_view who, Filter counts) {
  ValueType common = ValueType::Of(Kind::kNull);
  bool all_unsigned = true;
  for (const NodePtr& node : nodes) {
    if (node->kind() == Kind::kNull || !counts(*node)) continue;
    all_unsigned &= CountsAsUnsigned(*node);
    if (common.kind == Kind::kNull || common == node->type) {
      common = node->type;
      continue;
    }
    std::optional<Kind> kind = CommonKind(common.kind, node->kind());
    if ((common.kind == Kind::kText && node->type.enumeration() != nullptr) ||
        (node->kind() == Kind::kText && common.enumeration() != nullptr)) {
      kind = Kind::kText;
    }
    const bool has_integer = IsIntegral(common.kind) || IsIntegral(node->kind());
    if (!kind || (has_integer && (common.is_date() || node->type.is_date()))) {
      return context.Error(node->span, who, " cannot mix ", node->type.Describe(), " with ",
                           common.Describe(), "; use CAST to give them one type");
    }
    const bool has_days = common.is_days() || node->type.is_days();
    if (has_days && (common.is_stored_duration() || node->type.is_stored_duration()))
      kind = Kind::kDuration;
    common = ValueType::Of(kind == Kind::kUint && !all_unsigned ? Kind::kInt : *kind);
    if (has_days && common.kind == Kind::kInt) common = ValueType::Days();
  }
  return common;
}

}  // namespace

NodePtr MakeAnyMember(Nodes alternatives, Span span) {
  Nodes flat;
  for (NodePtr& node : alternatives) {
    if (node->op == Op::kAnyMember) {
      flat.insert(flat.end(), node->children.begin(), node->children.end());
    } else {
      flat.push_back(std::move(node));
    }
  }
  if (flat[0]->kind() == Kind::kArray) UnifySequences(flat);
  if (HaveOneType(flat)) return MakeCoalesce(flat, flat[0]->type, span);
  return Make({.op = Op::kAnyMember,
               .type = {.kind = Kind::kOpen},
               .children = std::move(flat),
               .span = span});
}

Bound ForEachMember(const NodePtr& node, const std::function<Bound(const NodePtr&)>& apply) {
  if (node->op != Op::kAnyMember) return apply(node);
  Nodes results;
  absl::Status first_error;
  for (const NodePtr& member : node->children) {
    Bound result = apply(member);
    first_error.Update(result.status());
    if (result.ok()) results.push_back(*std::move(result));
  }
  if (results.empty()) return first_error;
  const Span span = results[0]->span;
  return MakeAnyMember(std::move(results), span);
}

Bound Settle(const Context& context, const NodePtr& node) {
  if (node->op == Op::kAnyMember) return SettleMembersAlone(context, *node);
  if (node->op != Op::kParameter) return node;
  return ParameterBeside(context, *node,
                         ValueType::Of(context.free ? NaturalKind(*node) : Kind::kText));
}

Bound Beside(const Context& context, const NodePtr& node, const ValueType& other) {
  if (other.kind == Kind::kNull || other.kind == Kind::kOpen) return Settle(context, node);
  if (node->op == Op::kAnyMember) return SettleMembers(*node, other.kind);
  if (node->op == Op::kParameter) return ParameterBeside(context, *node, other);
  if (node->kind() == Kind::kNull) return MakeConstant(other, Value(), node->span);
  return node->literal ? LiteralBeside(context, node, other) : node;
}

absl::Status Adapt(const Context& context, NodePtr& left, NodePtr& right) {
  // The one that is surer of its type goes first.
  const auto doubt = [](const Node& node) {
    if (node.op == Op::kParameter) return NaturalKind(node) == Kind::kText ? 3 : 4;
    if (node.op == Op::kAnyMember) return 2;
    return Adapts(node) ? 1 : 0;
  };
  const bool left_leads = doubt(*left) <= doubt(*right);
  NodePtr& first = left_leads ? left : right;
  NodePtr& second = left_leads ? right : left;
  DQUOB_ASSIGN_OR_RETURN(first, Settle(context, first));
  DQUOB_ASSIGN_OR_RETURN(second, Beside(context, second, first->type));
  DQUOB_ASSIGN_OR_RETURN(first, Beside(context, first, second->type));
  return absl::OkStatus();
}

std::optional<int> Distance(const NodePtr& node, Kind wanted) {
  if (node->op == Op::kAnyMember) return Distance(SettleMembers(*node, wanted), wanted);
  const Kind kind = node->kind();
  if (kind == wanted) return 0;
  if (kind == Kind::kNull || kind == Kind::kOpen) {
    return wanted == Kind::kDouble || wanted == Kind::kText ? 0 : 1;
  }
  if (wanted == Kind::kDouble && IsNumber(kind)) return 2;
  if (IsIntegral(kind) && IsIntegral(wanted)) return 1;
  if (node->type.is_days() && IsTemporal(wanted)) {
    return wanted == Kind::kDuration ? std::optional(0) : std::nullopt;
  }
  if (IsIntegral(kind) && IsTemporal(wanted)) return 3;
  if (wanted == Kind::kText && node->type.enumeration() != nullptr) return 3;
  if (wanted == Kind::kBool && IsNumber(kind)) return 4;
  if (node->literal && kind == Kind::kText && (IsTemporal(wanted) || wanted == Kind::kBool)) {
    return wanted == Kind::kTimestamp ? 3 : 4;
  }
  return std::nullopt;
}

Bound Expect(const Context& context, const NodePtr& node, Kind wanted, std::string_view who) {
  const ValueType type = ValueType::Of(wanted);
  DQUOB_ASSIGN_OR_RETURN(const NodePtr value, Beside({context.source}, node, type));
  if (Distance(value, wanted)) return MakeConversion(value, wanted);
  std::string noun = type.Describe();
  if (wanted == Kind::kDouble) noun = "a number";
  if (wanted == Kind::kBool) noun = "a condition";
  const bool is_mask = IsSequence(value->kind()) && value->type.stored.element == BaseType::kBool;
  return context.Error(value->span, who, " needs ", noun, ", but this is ", value->type.Describe(),
                       is_mask && wanted == Kind::kBool ? "; use array_any() or array_all()" : "");
}

Bound ExpectLength(const Context& context, const NodePtr& node, std::string_view who,
                   bool takes_steps) {
  NodePtr value = node;
  if (node->op == Op::kParameter && IsNumber(NaturalKind(*node))) {
    DQUOB_ASSIGN_OR_RETURN(value, Settle(context.Freed(), node));
  }
  const bool is_written = value->facts.inputs == 0 && !value->facts.reads_supplied;
  const bool is_zero = value->op == Op::kConstant && value->constant.bits() == 0;
  if (!is_written || is_zero || !IsNumber(value->kind()) || value->type.is_days()) {
    return Expect(context, node, Kind::kDuration, who);
  }
  const std::string_view text = context.source->Text(value->span);
  if (IsFloating(value->kind())) takes_steps = false;
  const std::string steps = takes_steps ? Cat(text, " STEPS") : "";
  if (node->literal) {
    return context.Error(value->span, "this needs a unit; write ", text, "s",
                         takes_steps ? ", " : " or ", text, IsFloating(value->kind()) ? "ms" : "ns",
                         takes_steps ? " or " : "", steps);
  }
  return context.Error(value->span, "this number needs a unit; ",
                       node == value ? "multiply it by one, such as 1s or 1ns"
                                     : "give the parameter a value such as 30s",
                       takes_steps ? ", or write " : "", steps);
}

Bound ExpectPrintable(const Context& context, const NodePtr& node, std::string_view who) {
  return ForEachMember(node, [&](const NodePtr& value) -> Bound {
    if (IsComparable(value->kind())) return MakeConversion(value, Kind::kText);
    return Expect(context, value, Kind::kText, who);
  });
}

absl::StatusOr<ValueType> Unify(const Context& context, Nodes& nodes, std::string_view who) {
  UnifySequences(nodes);
  // What the others adapt to: the values of fixed type, or else the literals.
  const auto is_fixed = [](const Node& n) { return !Adapts(n) && n.kind() != Kind::kOpen; };
  const auto is_closed = [](const Node& n) { return n.kind() != Kind::kOpen; };
  DQUOB_ASSIGN_OR_RETURN(ValueType guide, CommonType(context, nodes, who, is_fixed));
  if (guide.kind == Kind::kNull) {
    DQUOB_ASSIGN_OR_RETURN(guide, CommonType(context, nodes, who, is_closed));
  }
  // Here a string need not name a value of the enum.
  const bool guided_by_enum = guide.enumeration() != nullptr;
  for (NodePtr& node : nodes) {
    if (guided_by_enum && node->op == Op::kParameter) {
      DQUOB_ASSIGN_OR_RETURN(node, Settle(context, node));
    } else if (node->kind() != Kind::kNull && !(guided_by_enum && node->literal)) {
      DQUOB_ASSIGN_OR_RETURN(node, Beside(context, node, guide));
    }
  }
  DQUOB_ASSIGN_OR_RETURN(ValueType common, CommonType(context, nodes, who, is_closed));
  for (NodePtr& node : nodes) {
    if (node->type == common) continue;
    node = node->kind() == Kind::kNull ? MakeConstant(common, Value(), node->span)
                                       : WithType(MakeConversion(node, common.kind), common);
  }
  return common;
}

bool MayNotFit(const Node& node, const ValueType& common) {
  return node.kind() == Kind::kUint && (common.kind == Kind::kInt || IsTemporal(common.kind));
}

bool CountsAsUnsigned(const Node& node) {
  if (node.kind() != Kind::kInt) return node.kind() == Kind::kUint;
  if (!node.literal) return !IsSigned(node.type.stored.base);
  // A parameter counts whatever its value, since no type may depend on that.
  return !node.name.empty() || node.constant.integer() >= 0;
}

}  // namespace dquob::expr
