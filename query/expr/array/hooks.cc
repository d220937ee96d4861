// The hooks that only choose among the other files, and those that hand an array on.
#include "query/expr/array/hooks.h"

#include <algorithm>
#include <cstdint>
#include <utility>

#include "base/status.h"
#include "query/expr/array/nodes.h"
#include "query/expr/numbers.h"

namespace dquob::expr {
namespace {

struct ArrayFunction {
  std::string_view name;
  size_t arguments;  // Or, for reshape(), the least number of them.
  Bound (*bind)(const Context& context, std::string_view name, const Nodes& arguments, Span span);
};

constexpr ArrayFunction kFunctions[] = {
    {"array_all", 1, BindReduction},   {"array_any", 1, BindReduction},
    {"array_count", 1, BindReduction}, {"array_max", 1, BindReduction},
    {"array_mean", 1, BindReduction},  {"array_min", 1, BindReduction},
    {"array_sum", 1, BindReduction},   {"reshape", 2, BindReshape},
    {"shape", 1, BindShape},           {"view", 2, BindView},
};

// An array of scalars as a kVector, which is contiguous and aligned.
Value AsVector(const Call& call) {
  Array array = ArrayOf(call[0]);
  const bool aligned = reinterpret_cast<uintptr_t>(array.data) % array.element_size == 0;
  if (!(aligned && array.IsContiguous()) && !MakeContiguous(array, false, *call.frame)) return {};
  return Value::Vector(array.data, static_cast<uint32_t>(array.Count()));
}

// What comes nearest to holding the numbers of two different types.
BaseType CommonNumber(BaseType a, BaseType b) {
  if (IsReal(a) || IsReal(b)) return BaseType::kDouble;
  const bool is_unsigned = !IsSigned(a) && !IsSigned(b) && std::max(a, b) == BaseType::kUint64;
  return is_unsigned ? BaseType::kUint64 : BaseType::kInt64;
}

}  // namespace

std::vector<std::string> ArrayFunctionNames() {
  std::vector<std::string> names;
  for (const ArrayFunction& function : kFunctions) names.emplace_back(function.name);
  return names;
}

Bound BindArrayCall(const Context& context, std::string_view name, const Nodes& arguments,
                    Span span) {
  if (name == "len") return BindLen(context, name, arguments, span);
  const auto* function = std::ranges::find(kFunctions, name, &ArrayFunction::name);
  if (function == std::end(kFunctions)) return BindEachElement(context, name, arguments, span);
  const size_t least = function->arguments;
  const bool takes_more = function->bind == BindReshape;
  if (arguments.size() < least || (arguments.size() > least && !takes_more)) {
    return context.Error(span, name, "() takes ", takes_more ? "at least " : "", least,
                         least == 1 ? " argument" : " arguments", ", not ", arguments.size());
  }
  return ForEachMember(arguments[0], [&](const NodePtr& member) {
    Nodes settled = arguments;
    settled[0] = member;
    return function->bind(context, name, settled, span);
  });
}

Bound BindArrayArgument(const Context& context, const NodePtr& value, BaseType element) {
  if (value->kind() == Kind::kVector && ElementOf(*value) == element) return value;
  DQUOB_ASSIGN_OR_RETURN(const NodePtr array, ExpectScalars(context, value, "the function"));
  if (IsReal(ElementOf(*array)) && !IsReal(element)) {
    return context.Error(value->span, "the function needs integers, but each element here is ",
                         array->type.element().Describe(), "; use CAST(... AS BIGINT)");
  }
  return Make({.op = Op::kCall,
               .type = ValueType::Stored({}, {.base = BaseType::kVector, .element = element}),
               .children = {ConvertArray(array, element, value->span)},
               .span = value->span,
               .facts = kScanFacts,
               .name = "vector",
               .kernel = AsVector});
}

void UnifySequences(Nodes& nodes) {
  const Node* first = nullptr;
  ValueType element;
  uint32_t rank = kUnknownRank;
  bool differ = false;
  for (const NodePtr& node : nodes) {
    if (node->kind() == Kind::kNull) continue;
    if (!IsSequence(node->kind()) || ElementOf(*node) == BaseType::kUnion) return;
    const ValueType own = node->type.element();
    if (first == nullptr) {
      first = node.get();
      element = own;
      rank = node->type.rank;
    }
    differ = differ || node->type != first->type;
    if (node->type.rank != rank) rank = kUnknownRank;
    if (own == element) continue;
    if (own.kind == Kind::kTimestamp && element.kind == Kind::kTimestamp) {
      element = ValueType::Of(Kind::kTimestamp);
      continue;
    }
    if (!IsNumber(own.kind) || !IsNumber(element.kind)) return;
    element = ScalarType(CommonNumber(own.stored.base, element.stored.base));
  }
  if (!differ) return;
  for (NodePtr& node : nodes) {
    if (node->kind() == Kind::kNull) continue;
    node = AsArray(node);
    if (node->type.element() != element) node = ConvertArray(node, element.stored.base, node->span);
    node = WithType(node, ArrayType(element, rank));
  }
}

Ref ArrayWriter::Write(const ValueType& type, const Value& value) {
  const Array& array = ArrayOf(value);
  const size_t count = array.Count();
  Cursor cursor(array);
  if (HoldsReferences(type)) {
    refs_.clear();
    for (size_t i = 0; i < count; ++i) {
      const uint8_t* target = array.Target(cursor.Next());
      refs_.push_back(copier_.Value(type.model(), type.stored.ElementType(), target));
    }
    return builder_.RefVector(refs_);
  }
  const size_t size = array.element_size;
  const Builder::Space space = builder_.UninitializedVector(
      count, size, IsScalar(type.stored.element) ? size : type.object().alignment);
  cursor.Copy(count, space.data);
  return space.ref;
}

}  // namespace dquob::expr
