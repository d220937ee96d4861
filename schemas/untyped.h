// The type of an inferred column that holds no value at all. It is a table with no fields, which no
// event stores. A query takes such a field for NULL, so that it fits wherever any type would.
#ifndef DQUOB_SCHEMAS_UNTYPED_H_
#define DQUOB_SCHEMAS_UNTYPED_H_

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>

#include "schemas/model.h"

namespace dquob {

inline constexpr std::string_view kUntypedName = "dquob.Untyped";

inline bool IsUntyped(const SchemaModel& model, const Type& type) {
  if (type.base != BaseType::kObject) return false;
  const Object& object = model.objects[type.index];
  // Each copy of the table after the first has a suffix to its name.
  return object.fields.empty() && object.name.starts_with(kUntypedName);
}

// Adds the table to `model`, unless it is there.
inline Type UntypedIn(SchemaModel& model) {
  auto table = std::ranges::find(model.objects, kUntypedName, &Object::name);
  if (table == model.objects.end()) {
    table = model.objects.insert(table, {.name = std::string(kUntypedName)});
  }
  return {.base = BaseType::kObject, .index = static_cast<int32_t>(table - model.objects.begin())};
}

}  // namespace dquob

#endif  // DQUOB_SCHEMAS_UNTYPED_H_
