// DuckDB's functions of lists, which here are arrays.
#include <algorithm>
#include <cstdint>
#include <cstring>
#include <string>
#include <utility>

#include "query/expr/array/hooks.h"
#include "query/expr/array/nodes.h"
#include "query/expr/comparison.h"
#include "query/expr/functions/builtin.h"
#include "query/expr/functions/split.h"

namespace dquob::expr {
namespace {

// An array holds a string as a record does: its length, and then its bytes.
size_t StringFootprint(std::string_view text) {
  constexpr size_t kWord = sizeof(uint32_t);
  return kWord + (text.size() + kWord - 1) / kWord * kWord;
}

// With a NULL separator, the whole text is the one part.
template <typename Visit>
void ForEachPart(const Call& call, Visit visit) {
  std::string_view text = call[0].text();
  std::string_view part = text;
  for (bool more = true; more; visit(part)) {
    more = !call[1].null() && TakePart(text, call[1].text(), part);
  }
}

Value SplitText(const Call& call) {
  constexpr uint64_t kStepsPerPart = 8;
  if (call[0].null()) return {};
  size_t count = 0;
  size_t string_bytes = 0;
  ForEachPart(call, [&](std::string_view part) {
    ++count;
    string_bytes += StringFootprint(part);
  });
  if (!call.frame->Spend(count * kStepsPerPart)) return {};
  uint8_t* pointer = call.frame->Allocate(count * sizeof(uint8_t*) + string_bytes, 1);
  if (pointer == nullptr) return {};
  Result(call) = Array::Flat(pointer, count, sizeof(uint8_t*));
  Result(call).holds_pointers = true;
  uint8_t* string = pointer + count * sizeof(uint8_t*);
  ForEachPart(call, [&](std::string_view part) {
    const auto length = static_cast<uint32_t>(part.size());
    std::memcpy(pointer, static_cast<const void*>(&string), sizeof(string));
    std::memcpy(string, &length, sizeof(length));
    std::ranges::copy(part, reinterpret_cast<char*>(string + sizeof(length)));
    pointer += sizeof(string);
    string += StringFootprint(part);
  });
  return Value::At(&Result(call));
}

Bound BindSplit(const Context& context, std::string_view name, Nodes& arguments, Span span) {
  for (NodePtr& argument : arguments) {
    DQUOB_ASSIGN_OR_RETURN(argument, Expect(context, argument, Kind::kText, Cat(name, "()")));
  }
  Node node = ArrayCall(std::string(name), ArrayType(ValueType::Of(Kind::kText), 1), SplitText,
                        std::move(arguments), span, Heavy(40));
  node.strict = false;
  return Make(std::move(node));
}

Bound BindListContains(const Context& context, std::string_view name, Nodes& arguments, Span span) {
  DQUOB_ASSIGN_OR_RETURN(NodePtr array, ExpectArray(context, arguments[0], Cat(name, "()")));
  if (IsSequence(arguments[1]->kind())) {
    return context.Error(arguments[1]->span, name, "() looks for one value, but this is ",
                         arguments[1]->type.Describe());
  }
  DQUOB_ASSIGN_OR_RETURN(
      NodePtr mask, BindArrayComparison(context, Comparison::kEqual, array, arguments[1], span));
  return BindArrayCall(context, "array_any", {std::move(mask)}, span);
}

constexpr Special kListSpecials[] = {
    {"string_split", 2, 2, BindSplit, /*takes_arrays=*/true},
    {"list_contains", 2, 2, BindListContains, /*takes_arrays=*/true},
};

constexpr Alias kListAliases[] = {
    {"split", "string_split"},           {"str_split", "string_split"},
    {"string_to_array", "string_split"}, {"array_contains", "list_contains"},
    {"array_has", "list_contains"},      {"list_has", "list_contains"},
    {"list_avg", "array_mean"},          {"list_bool_and", "array_all"},
    {"list_bool_or", "array_any"},       {"list_count", "array_count"},
    {"list_max", "array_max"},           {"list_min", "array_min"},
    {"list_sum", "array_sum"},
};

}  // namespace

Library ListFunctions() {
  return {.specials = kListSpecials, .aliases = kListAliases, .yields = true};
}

}  // namespace dquob::expr
