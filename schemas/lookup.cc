#include "schemas/lookup.h"

#include <string>
#include <vector>

#include "absl/strings/str_split.h"
#include "schemas/names.h"
#include "schemas/status.h"

namespace dquob {

absl::StatusOr<size_t> LookUpField(const Object& object, std::string_view name, size_t guess) {
  const size_t count = object.fields.size();
  for (size_t step = 0, i = guess; step < count; ++step, ++i) {
    if (i >= count) i = 0;
    if (object.fields[i].name != name) continue;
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
  for (const EnumValue& value : type.values) {
    if (value.name == name) return &value;
  }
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
