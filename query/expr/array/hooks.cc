#include "query/expr/array/hooks.h"

#include <cstdlib>

namespace dquob::expr {
namespace {

absl::Status Refuse(const Context& context, Span span, std::string_view what) {
  return context.Error(span, what, " is not supported; use v[i] or len(v)");
}

}  // namespace

Bound BindArraySubscript(const Context& context, const NodePtr& /*base*/,
                         std::span<const Subscript> /*subscripts*/, Span span) {
  return Refuse(context, span, "a slice, a mask or a second subscript");
}

Bound BindArrayArithmetic(const Context& context, Arithmetic /*op*/, const NodePtr& /*left*/,
                          const NodePtr& /*right*/, Span span) {
  return Refuse(context, span, "arithmetic on a whole vector");
}

Bound BindArrayComparison(const Context& context, Comparison /*comparison*/,
                          const NodePtr& /*left*/, const NodePtr& /*right*/, Span span) {
  return Refuse(context, span, "comparing a whole vector");
}

Bound BindArrayLogic(const Context& context, Op /*op*/, const Nodes& /*terms*/, Span span) {
  return Refuse(context, span, "AND or OR of a whole vector");
}

Bound BindArrayUnary(const Context& context, Op /*op*/, const NodePtr& /*value*/, Span span) {
  return Refuse(context, span, "negating a whole vector");
}

Bound BindArrayCast(const Context& context, const NodePtr& /*value*/,
                    std::string_view /*type_name*/, Span span) {
  return Refuse(context, span, "casting a whole vector");
}

Bound BindArrayList(const Context& context, const Nodes& /*elements*/, Span span) {
  return context.Error(span, "a list in square brackets is not supported");
}

std::vector<std::string> ArrayFunctionNames() {
  return {"array_count", "array_max", "array_mean", "array_min",
          "array_sum",   "reshape",   "shape",      "view"};
}

Bound BindArrayCall(const Context& context, std::string_view name, const Nodes& /*arguments*/,
                    Span span) {
  return Refuse(context, span, Cat(name, "() of a vector"));
}

Bound BindArrayArgument(const Context& context, const NodePtr& value, BaseType element) {
  if (value->kind() == Kind::kVector && value->type.stored.element == element) return value;
  const ValueType wanted = ValueType::Stored({}, {.base = element});
  return context.Error(value->span, "the function needs a vector in which each element is ",
                       element == BaseType::kInt64 ? "a long" : wanted.Describe());
}

Ref WriteArray(const ValueType& /*type*/, const Value& /*array*/, Builder& /*builder*/,
               Copier& /*copier*/) {
  std::abort();  // No node is of Kind::kArray.
}

}  // namespace dquob::expr
