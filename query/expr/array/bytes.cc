// view() and bytes(): numbers as bytes, and back.
#include <algorithm>
#include <optional>
#include <string>
#include <utility>

#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "base/status.h"
#include "query/expr/array/blocks.h"
#include "query/expr/array/nodes.h"
#include "query/expr/warnings.h"

namespace dquob::expr {
namespace {

struct ViewType {
  std::string_view name;  // As NumPy has it.
  std::string_view schema_name;
  BaseType type;
};

constexpr ViewType kViewTypes[] = {
    {"bool", "bool", BaseType::kBool},        {"int8", "byte", BaseType::kInt8},
    {"uint8", "ubyte", BaseType::kUint8},     {"int16", "short", BaseType::kInt16},
    {"uint16", "ushort", BaseType::kUint16},  {"int32", "int", BaseType::kInt32},
    {"uint32", "uint", BaseType::kUint32},    {"int64", "long", BaseType::kInt64},
    {"uint64", "ulong", BaseType::kUint64},   {"float32", "float", BaseType::kFloat},
    {"float64", "double", BaseType::kDouble},
};

std::optional<BaseType> FindViewType(std::string_view name) {
  for (const ViewType& type : kViewTypes) {
    if (absl::EqualsIgnoreCase(ToAbsl(name), ToAbsl(type.name)) ||
        absl::EqualsIgnoreCase(ToAbsl(name), ToAbsl(type.schema_name))) {
      return type.type;
    }
  }
  return std::nullopt;
}

std::string ViewTypeNames() {
  std::string known;
  for (const ViewType& type : kViewTypes) known += Cat(known.empty() ? "" : ", ", type.name);
  return known;
}

// Makes `array`, of bytes, one of elements of `size`. False if the result is NULL.
bool Regroup(Array& array, size_t size, Frame& frame) {
  if (array.rank == 0 || array.axes[array.rank - 1].length % size != 0) return false;
  Axis& row = array.axes[array.rank - 1];
  if (row.stride != 1 && row.length > 1 && array.Count() != 0 &&
      !MakeContiguous(array, false, frame)) {
    return false;
  }
  row = {row.length / size, static_cast<ptrdiff_t>(size)};
  array.element_size = size;
  return true;
}

// The node's `index` is the size of a new element.
Value ViewAsWritten(const Call& call) {
  Array& array = Result(call) = ArrayOf(call[0]);
  return Regroup(array, call.node->index, *call.frame) ? Value::At(&array) : Value();
}

// A column's type cannot depend on the event, so the elements become doubles.
Value ViewAsNamed(const Call& call) {
  const std::optional<BaseType> type = FindViewType(call[1].text());
  if (!type) {
    constexpr size_t kMaxQuotedBytes = 40;
    Warnings::Add(call.node->span, [&] {
      return Cat("view() gave NULL, since it knows no type '",
                 absl::CHexEscape(ToAbsl(call[1].text().substr(0, kMaxQuotedBytes))), "'; it has ",
                 ViewTypeNames());
    });
    return {};
  }
  Array array = ArrayOf(call[0]);
  if (!Regroup(array, ScalarSize(*type), *call.frame)) return {};
  Array& result = Result(call) = array;
  uint8_t* out = AllocateArray(result, sizeof(double), *call.frame);
  if (out == nullptr || !call.frame->Spend(result.Count())) return {};
  ForEachBlock(array, *type, BaseType::kDouble, [&](const void* data, size_t count) {
    out = std::copy_n(static_cast<const uint8_t*>(data), count * sizeof(double), out);
  });
  return Value::At(&result);
}

Value BytesOf(const Call& call) {
  Array array = ArrayOf(call[0]);
  const size_t count = array.Count() * array.element_size;
  if (count > kMaxLength) return {};
  if (!array.IsContiguous() && !MakeContiguous(array, false, *call.frame)) return {};
  Result(call) = Array::Flat(array.data, count, 1);
  return Value::At(&Result(call));
}

}  // namespace

Bound BindView(const Context& context, const ArrayArguments& call) {
  DQUOB_ASSIGN_OR_RETURN(NodePtr bytes, ExpectArray(context, call.values[0], "view()"));
  if (ElementOf(*bytes) != BaseType::kUint8 && ElementOf(*bytes) != BaseType::kInt8) {
    return context.Error(bytes->span,
                         "view() needs a vector of ubyte or byte; to convert numbers, use CAST");
  }
  const uint32_t rank = bytes->type.rank;
  const NodePtr& given = call.values[1];
  if (!given->literal || given->kind() != Kind::kText) {
    const Bound name = Expect(context, given, Kind::kText, "view()");
    if (!name.ok()) {
      return context.Error(given->span, "view() needs the name of a type, such as 'float32', or ",
                           "text or an enum that holds one");
    }
    return Make(ArrayCall("view", ArrayType(ValueType::Of(Kind::kDouble), rank), ViewAsNamed,
                          {std::move(bytes), *name}, call.span, kScanFacts));
  }
  const std::optional<BaseType> element = FindViewType(given->constant.text());
  if (!element) {
    return context.Error(given->span, "view() knows no such type; it has ", ViewTypeNames());
  }
  const bool never_copies = IsWholeVector(*bytes) || IsPlainSlice(*bytes);
  Node node = ArrayCall("view", ArrayType(ScalarType(*element), rank), ViewAsWritten,
                        {std::move(bytes)}, call.span, never_copies ? kViewFacts : kScanFacts);
  node.index = ScalarSize(*element);
  return Make(std::move(node));
}

Bound BindBytes(const Context& context, const ArrayArguments& call) {
  DQUOB_ASSIGN_OR_RETURN(NodePtr array, ExpectScalars(context, call.values[0], "bytes()"));
  const Facts facts = IsWholeVector(*array) || IsPlainSlice(*array) ? kViewFacts : kScanFacts;
  return Make(ArrayCall("bytes", ArrayType(ScalarType(BaseType::kUint8), 1), BytesOf,
                        {std::move(array)}, call.span, facts));
}

}  // namespace dquob::expr
