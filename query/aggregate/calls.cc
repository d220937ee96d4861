#include "query/aggregate/calls.h"

#include <algorithm>
#include <array>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "absl/strings/ascii.h"
#include "base/status.h"
#include "query/expr/bind.h"
#include "query/expr/coercion.h"

namespace dquob::aggregate {
namespace {

using expr::Kind;
using expr::NodePtr;
using expr::Op;
using expr::ValueType;

struct Signature {
  std::string_view name;
  Function function;
  std::string_view takes;
  std::string_view for_arrays;  // What does the same over the elements of one array.
};

constexpr std::array<Signature, 8> kSignatures = {{
    {"count", Function::kCount, "", ""},
    {"sum", Function::kSum, "a number, duration or condition", "array_sum"},
    {"avg", Function::kAvg, "a number, time or condition", "array_mean"},
    {"min", Function::kMin, "a number, text or time", "array_min"},
    {"max", Function::kMax, "a number, text or time", "array_max"},
    {"stddev", Function::kStddev, "a number or time", ""},
    {"first", Function::kFirst, "a number, text or time, or a plain path to anything else", ""},
    {"last", Function::kLast, "a number, text or time, or a plain path to anything else", ""},
}};

// Whether its value lies in the record of an input, and so lives as long as that does.
bool IsInRecord(const expr::Node& node) {
  const bool descends = node.op == Op::kField || node.op == Op::kMember || node.op == Op::kElement;
  return descends ? IsInRecord(*node.children[0]) : node.op == Op::kInput;
}

// The type of the result; nothing if the function does not take such an argument.
std::optional<ValueType> ResultType(Function function, const expr::Node& argument) {
  const Kind kind = argument.kind();
  const auto only_if = [](bool allowed, Kind result) {
    return allowed ? std::optional(ValueType::Of(result)) : std::nullopt;
  };
  switch (function) {
    case Function::kSum:
      if (kind == Kind::kInt) return WithUnitOf(argument.type, ValueType::Of(kind));
      if (kind == Kind::kUint || kind == Kind::kDuration) return ValueType::Of(kind);
      return only_if(kind <= Kind::kDouble, IsFloating(kind) ? Kind::kDouble : Kind::kInt);
    case Function::kAvg:
      return only_if(kind < Kind::kText, IsTemporal(kind) ? kind : Kind::kDouble);
    case Function::kStddev:
      return only_if(kind < Kind::kText && kind != Kind::kBool,
                     IsTemporal(kind) ? Kind::kDuration : Kind::kDouble);
    default: {
      const bool picks = function == Function::kFirst || function == Function::kLast;
      if (IsComparable(kind) || (picks && IsInRecord(argument))) return argument.type;
      return std::nullopt;
    }
  }
}

// Whether `value`, which may be open, is not NULL.
expr::Bound IsPresent(const expr::Context& context, const NodePtr& value) {
  expr::Nodes tests;
  for (const NodePtr& one : value->op == Op::kAnyMember ? value->children : expr::Nodes{value}) {
    DQUOB_ASSIGN_OR_RETURN(NodePtr settled, expr::Settle(context, one));
    tests.push_back(MakeLogic(Op::kNot, {MakeLogic(Op::kIsNull, {std::move(settled)})}));
  }
  return MakeLogic(Op::kOr, std::move(tests), value->span);
}

}  // namespace

bool IsAggregateCall(const ast::Expr& syntax) {
  return syntax.kind == ast::Kind::kCall && expr::IsAggregateName(syntax.text);
}

absl::StatusOr<Call> BindCall(const ast::Expr& syntax, expr::Binder& rows, const Source& source) {
  const std::string name = absl::AsciiStrToLower(syntax.text);
  const Signature& signature = *std::ranges::find(kSignatures, name, &Signature::name);
  const Function function = signature.function;
  const std::span<const ast::Expr> arguments = syntax.children;
  const bool counts = function == Function::kCount;
  if (counts && (arguments.empty() || arguments[0].kind == ast::Kind::kStar)) {
    return Call{function, MakeConstant(ValueType::Of(Kind::kBool), expr::Value::Bool(true)),
                ValueType::Of(Kind::kInt)};
  }
  if (arguments.size() != 1) {
    const bool compares = function == Function::kMin || function == Function::kMax;
    return source.Error(syntax.span, name, "() takes one argument",
                        compares && !arguments.empty() ? "; use least() or greatest()" : "");
  }

  const expr::Context context{&source};
  DQUOB_ASSIGN_OR_RETURN(NodePtr value, rows.Bind(arguments[0], context));
  if (counts) {
    DQUOB_ASSIGN_OR_RETURN(value, IsPresent(context, value));
    return Call{function, value, ValueType::Of(Kind::kInt)};
  }
  const bool computes =
      function == Function::kSum || function == Function::kAvg || function == Function::kStddev;
  DQUOB_ASSIGN_OR_RETURN(value, computes && value->kind() == Kind::kOpen
                                    ? expr::Beside(context, value, ValueType::Of(Kind::kDouble))
                                    : expr::Settle(context, value));
  if (std::optional<ValueType> type = ResultType(function, *value)) {
    return Call{function, value, *std::move(type)};
  }
  std::string hint;
  if (IsSequence(value->kind()) && !signature.for_arrays.empty()) {
    hint = Cat("; it cannot combine the arrays of several rows. Use ", name, "(v[i]) for one ",
               "element over the rows; ", signature.for_arrays, "(v) is instead over the ",
               "elements of one row");
  }
  return source.Error(arguments[0].span, name, "() needs ", signature.takes, ", but this is ",
                      value->type.Describe(), hint);
}

}  // namespace dquob::aggregate
