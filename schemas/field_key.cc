#include "schemas/field_key.h"

#include <cmath>
#include <limits>

#include "base/status.h"
#include "schemas/access.h"
#include "schemas/lookup.h"

namespace dquob {
namespace {

// NULL is the empty key, so no other may be empty. Numbers take 8 bytes, which need no allocation.
template <typename Number>
std::string KeyOf(Number number) {
  return {reinterpret_cast<const char*>(&number), sizeof(number)};
}

std::string RealKey(double real) {
  if (std::isnan(real)) return KeyOf(std::numeric_limits<double>::quiet_NaN());
  return KeyOf(real == 0 ? 0.0 : real);
}

}  // namespace

absl::StatusOr<FieldKey> FieldKey::Resolve(const Schema& schema, std::string_view path) {
  const SchemaModel& model = ModelOf(schema);
  FieldKey key;
  const Object* object = &model.root_table();
  for (std::string_view rest = path;;) {
    // A name may itself have dots, as in a CSV header.
    absl::StatusOr<size_t> id = LookUpField(*object, rest);
    const size_t dot = id.ok() ? std::string_view::npos : rest.find('.');
    if (dot != std::string_view::npos) id = LookUpField(*object, rest.substr(0, dot));
    DQUOB_RETURN_IF_ERROR(id.status());
    const Field& field = object->fields[*id];
    const Type& type = field.type;
    key.steps_.push_back({.offset = field.offset,
                          .in_struct = object->is_struct,
                          .follow = !IsScalar(type.base) && !IsStruct(model, type)});

    const bool is_last = dot == std::string_view::npos;
    const bool is_leaf = IsScalar(type.base) || type.base == BaseType::kString;
    if (is_last ? !is_leaf : type.base != BaseType::kObject) {
      return Invalid("'", path, "' cannot be a key, as '", field.name, "' has type ",
                     TypeName(model, type),
                     "; a key leads through tables and structs to a scalar or a string");
    }
    if (is_last) {
      key.type_ = type.base;
      if (IsScalar(type.base) && !field.optional) {
        key.absent_ =
            IsReal(type.base) ? RealKey(field.default_real) : KeyOf(field.default_integer);
      }
      return key;
    }
    object = &model.objects[type.index];
    rest.remove_prefix(dot + 1);
  }
}

std::string FieldKey::Of(Bytes record) const {
  const uint8_t* at = Follow(record.data());
  for (const Step& step : steps_) {
    at = step.in_struct ? at + step.offset : FieldAt(at, step.offset);
    if (at == nullptr) return &step == &steps_.back() ? absent_ : "";
    if (step.follow) at = Follow(at);
  }
  if (type_ == BaseType::kString) return Cat("'", StringAt(at));
  return IsReal(type_) ? RealKey(LoadReal(type_, at)) : KeyOf(LoadInteger(type_, at));
}

}  // namespace dquob
