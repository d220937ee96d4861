#include "schemas/shape_fields.h"

#include <string>

#include "base/status.h"
#include "dquob/shape.h"
#include "schemas/lookup.h"

namespace dquob {
namespace {

const Field* FindIntegers(const Object& table, const std::string& name) {
  for (const size_t position : SpeltAlike(table, name)) {
    const Field& found = table.fields[position];
    if (found.name == name && !found.deprecated && found.nested_root < 0 &&
        found.type.base == BaseType::kVector && IsInteger(found.type.element)) {
      return &found;
    }
  }
  return nullptr;
}

}  // namespace

const Field* FindHiddenShape(const Object& table, const Field& vector) {
  if (vector.type.base != BaseType::kVector) return nullptr;
  const Field* found = FindIntegers(table, Cat(vector.name, kHiddenShapeSuffix));
  return found != nullptr && IsHiddenShape(*found) ? found : nullptr;
}

const Field* FindShapeField(const Object& table, const Field& vector) {
  if (vector.type.base != BaseType::kVector) return nullptr;
  const Field* own = FindIntegers(table, vector.name + "_shape");
  return own != nullptr ? own : FindHiddenShape(table, vector);
}

absl::StatusOr<std::vector<size_t>> ShapeOf(const Record& record, std::string_view name) {
  const Object& table = ModelOf(record.schema()).root_table();
  DQUOB_ASSIGN_OR_RETURN(const size_t position, LookUpField(table, name));
  const ValueView vector = record[name];
  if (vector.is_null()) return absl::FailedPreconditionError(Cat("'", name, "' is NULL"));
  if (vector.kind() != ValueView::Kind::kVector) return Invalid("'", name, "' is not a vector");
  const Field* field = FindShapeField(table, table.fields[position]);
  const ValueView lengths = field != nullptr ? record[field->name] : ValueView();
  if (lengths.size() == 0) return std::vector<size_t>{vector.size()};
  std::vector<size_t> shape;
  size_t count = 1;
  for (size_t i = 0; i < lengths.size(); ++i) {
    DQUOB_ASSIGN_OR_RETURN(shape.emplace_back(), lengths[i].Get<size_t>());
    if (__builtin_mul_overflow(count, shape.back(), &count)) count = SIZE_MAX;
  }
  if (count == vector.size()) return shape;
  return Invalid("'", name, "' has ", vector.size(), " elements, which do not fit its shape ",
                 lengths.ToJson());
}

}  // namespace dquob
