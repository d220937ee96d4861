// The hooks that only choose among the other files, and those that hand an array on.
#include "query/expr/array/hooks.h"

#include <algorithm>
#include <cstdint>
#include <utility>

#include "base/status.h"
#include "query/expr/array/huge_pages.h"
#include "query/expr/array/nodes.h"
#include "query/expr/numbers.h"

namespace dquob::expr {
namespace {

constexpr size_t kMany = ~size_t{0};

enum Traits : uint8_t {
  kYields = 1,  // Users may have taken its name first.
  kSummarises = 2,
};

struct ArrayFunction {
  std::string_view name;
  size_t least_arguments;
  size_t most_arguments;
  Bound (*bind)(const Context& context, const ArrayArguments& call);
  int traits = 0;
  std::string_view option;
};

constexpr ArrayFunction kFunctions[] = {
    {"array_all", 1, 1, BindReduction, kSummarises, "axis"},
    {"array_any", 1, 1, BindReduction, kSummarises, "axis"},
    {"array_argmax", 1, 1, BindReduction, kYields | kSummarises, "axis"},
    {"array_argmin", 1, 1, BindReduction, kYields | kSummarises, "axis"},
    {"array_bincount", 2, 2, BindBincount, kYields | kSummarises, "weights"},
    {"array_concat", 1, kMany, BindConcat, kYields, "axis"},
    {"array_count", 1, 1, BindReduction, kSummarises, "axis"},
    {"array_cumsum", 1, 1, BindCumulativeSum, kYields, "axis"},
    {"array_histogram", 4, 4, BindHistogram, kYields | kSummarises, "weights"},
    {"array_max", 1, 1, BindReduction, kSummarises, "axis"},
    {"array_mean", 1, 1, BindReduction, kSummarises, "axis"},
    {"array_min", 1, 1, BindReduction, kSummarises, "axis"},
    {"array_stddev", 1, 1, BindReduction, kYields | kSummarises, "axis"},
    {"array_sum", 1, 1, BindReduction, kSummarises, "axis"},
    {"bytes", 1, 1, BindBytes, kYields},
    {"coarsen", 2, 3, BindCoarsen, kYields | kSummarises},
    {"lon_range", 3, 3, BindLongitudeRange, kYields},
    {"reshape", 2, kMany, BindReshape},
    {"shape", 1, 1, BindShape, kSummarises},
    {"transpose", 1, 2, BindTranspose, kYields},
    {"view", 2, 2, BindView},
};

const ArrayFunction* FindArrayFunction(std::string_view name) {
  const auto* function = std::ranges::find(kFunctions, name, &ArrayFunction::name);
  return function != std::end(kFunctions) ? function : nullptr;
}

bool HasTrait(std::string_view name, Traits trait) {
  const ArrayFunction* function = FindArrayFunction(name);
  return function != nullptr && (function->traits & trait) != 0;
}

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

bool ArrayFunctionYields(std::string_view name) { return HasTrait(name, kYields); }

std::string_view ArrayFunctionOption(std::string_view name) {
  const ArrayFunction* function = FindArrayFunction(name);
  return function != nullptr ? function->option : "";
}

bool Summarises(const Node& node) {
  // The field of a union is the first of its members' that is not NULL.
  if (node.op == Op::kCoalesce) return Summarises(*node.children[0]);
  return node.op == Op::kCall && (node.field != nullptr || HasTrait(node.name, kSummarises));
}

Bound BindArrayCall(const Context& context, std::string_view name, const Nodes& arguments,
                    Span span, const NodePtr& option) {
  if (name == "len") return BindLen(context, arguments[0], span);
  const ArrayFunction* function = FindArrayFunction(name);
  if (function == nullptr) return BindEachElement(context, name, arguments, span);
  const size_t least = function->least_arguments;
  const size_t most = function->most_arguments;
  if (arguments.size() < least || arguments.size() > most) {
    const bool may_be_option = arguments.size() > most && !function->option.empty();
    return context.Error(
        span, name, "() takes ", most == kMany ? "at least " : "", least,
        most > least && most != kMany ? Cat(" or ", most) : "",
        most == 1 || (least == 1 && most == kMany) ? " argument" : " arguments", ", not ",
        arguments.size(),
        may_be_option ? Cat("; name the next, as in ", function->option, " => ...") : "");
  }
  const auto is_impure = [](const NodePtr& n) { return n != nullptr && !n->facts.pure; };
  ArrayArguments call{name, arguments, option, span};
  // Bound for each member of a union, the other arguments would each be computed as often.
  if (is_impure(option) || std::any_of(arguments.begin() + 1, arguments.end(), is_impure)) {
    return function->bind(context, call);
  }
  return ForEachMember(arguments[0], [&](const NodePtr& member) {
    call.values[0] = member;
    return function->bind(context, call);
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
  PreferHugePages(space.data, count * size);
  cursor.Copy(count, space.data);
  return space.ref;
}

Ref ArrayWriter::WriteDeferred(const Value& value) {
  const Array& array = ArrayOf(value);
  const Builder::Space space =
      builder_.UninitializedVector(array.Count(), array.element_size, array.element_size);
  PreferHugePages(space.data, array.Count() * array.element_size);
  ComputeDeferred(value, space.data);
  return space.ref;
}

Ref ArrayWriter::WriteShape(const Value& value) {
  const Array& array = ArrayOf(value);
  std::array<uint32_t, kMaxRank> lengths{};
  for (uint32_t i = 0; i < array.rank; ++i)
    lengths[i] = static_cast<uint32_t>(array.axes[i].length);
  return builder_.Vector(lengths.data(), array.rank, sizeof(uint32_t), sizeof(uint32_t));
}

}  // namespace dquob::expr
