#include "schemas/lookup.h"

#include <algorithm>
#include <numeric>
#include <string>
#include <vector>

#include "absl/strings/str_split.h"
#include "base/names.h"
#include "base/status.h"

namespace dquob {
namespace {

// Fewer names are searched sooner one by one.
constexpr size_t kLeastIndexedNames = 64;

template <typename Part>
std::vector<uint32_t> OrderByName(const std::vector<Part>& parts) {
  std::vector<uint32_t> order(parts.size() < kLeastIndexedNames ? 0 : parts.size());
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(), [&](uint32_t a, uint32_t b) {
    const int comparison = CompareLetters(parts[a].name, parts[b].name);
    return comparison != 0 ? comparison < 0 : a < b;
  });
  return order;
}

template <typename Part>
std::vector<size_t> FindAlike(const std::vector<Part>& parts, const std::vector<uint32_t>& order,
                              std::string_view name) {
  const auto compare = [&](size_t i) { return CompareLetters(parts[i].name, name); };
  std::vector<size_t> found;
  if (order.size() != parts.size()) {
    for (size_t i = 0; i < parts.size(); ++i) {
      if (compare(i) == 0) found.push_back(i);
    }
    return found;
  }
  auto next = std::ranges::partition_point(order, [&](uint32_t i) { return compare(i) < 0; });
  for (; next != order.end() && compare(*next) == 0; ++next) found.push_back(*next);
  return found;
}

// The search starts at `guess`. The number of parts if there is none.
template <typename Part>
size_t FindExact(const std::vector<Part>& parts, const std::vector<uint32_t>& order,
                 std::string_view name, size_t guess = 0) {
  const size_t count = parts.size();
  const size_t tries = order.size() == count ? std::min(count, kLeastIndexedNames / 4) : count;
  for (size_t step = 0, i = guess; step < tries; ++step, ++i) {
    if (i >= count) i = 0;
    if (parts[i].name == name) return i;
  }
  if (tries == count) return count;
  for (const size_t i : FindAlike(parts, order, name)) {
    if (parts[i].name == name) return i;
  }
  return count;
}

}  // namespace

std::vector<size_t> SpeltAlike(const Object& object, std::string_view name) {
  return FindAlike(object.fields, object.by_name, name);
}

std::vector<size_t> SpeltAlike(const Enum& type, std::string_view name) {
  return FindAlike(type.values, type.by_name, name);
}

void IndexNames(SchemaModel& model) {
  for (Object& object : model.objects) object.by_name = OrderByName(object.fields);
  for (Enum& type : model.enums) type.by_name = OrderByName(type.values);
}

absl::StatusOr<size_t> LookUpField(const Object& object, std::string_view name, size_t guess) {
  const size_t i = FindExact(object.fields, object.by_name, name, guess);
  if (i < object.fields.size()) {
    if (!object.fields[i].deprecated) return i;
    return Invalid("field '", name, "' of ", object.name, " is deprecated");
  }
  std::vector<std::string> known;
  for (const Field& field : object.fields) {
    if (!field.deprecated) known.push_back(field.name);
  }
  return Invalid(object.name, " has no field '", name, "'", Suggestion(name, known));
}

absl::StatusOr<const EnumValue*> LookUpEnumValue(const Enum& type, std::string_view name) {
  const size_t i = FindExact(type.values, type.by_name, name);
  if (i < type.values.size()) return &type.values[i];
  std::vector<std::string> known;
  known.reserve(type.values.size());
  for (const EnumValue& value : type.values) known.push_back(value.name);
  return Invalid(type.name, type.is_union ? " has no member '" : " has no value '", name, "'",
                 Suggestion(name, known));
}

absl::StatusOr<int64_t> LookUpEnumNumber(const Enum& type, std::string_view names) {
  if (!type.bit_flags) {
    DQUOB_ASSIGN_OR_RETURN(const EnumValue* value, LookUpEnumValue(type, names));
    return value->value;
  }
  int64_t flags = 0;
  for (const absl::string_view name : absl::StrSplit(ToAbsl(names), ' ', absl::SkipEmpty())) {
    DQUOB_ASSIGN_OR_RETURN(const EnumValue* flag, LookUpEnumValue(type, ToStd(name)));
    flags |= flag->value;
  }
  return flags;
}

}  // namespace dquob
