#include "dquob/value_view.h"

#include <cstring>
#include <utility>

#include "base/status.h"
#include "dquob/record.h"
#include "schemas/convert.h"
#include "schemas/formats/json/json_writer.h"
#include "schemas/lookup.h"
#include "schemas/model.h"
#include "schemas/shape_fields.h"
#include "schemas/view.h"

namespace dquob {

// What ValueView does with the types that its public header cannot name.
class ValueReader {
 public:
  static View Place(const ValueView& value) {
    if (value.model_ == nullptr) return {};
    View place;
    std::memcpy(static_cast<void*>(&place), value.place_, sizeof(place));
    return place;
  }

  static ValueView Make(const SchemaModel& model, std::string_view name, const View& place) {
    static_assert(std::is_trivially_copyable_v<View> && sizeof(View) <= sizeof(ValueView::place_));
    ValueView value;
    value.model_ = &model;
    value.name_ = name;
    std::memcpy(value.place_, &place, sizeof(place));
    return value;
  }

  static ValueView MakeUnion(const SchemaModel& model, std::string_view name, const View& member,
                             int32_t index, uint8_t tag) {
    ValueView value = Make(model, name, member);
    value.union_index_ = index;
    if (!member.is_null()) value.member_name_ = FindEnumValue(model.enums[index], tag)->name;
    return value;
  }

  static ValueView Error(absl::Status status) {
    ValueView value;
    value.status_ = std::move(status);
    return value;
  }

  static std::string Name(const ValueView& value) {
    return value.name_.empty() ? "the value" : Cat("'", value.name_, "'");
  }

  // Why `value` is not `wanted`.
  static absl::Status Mismatch(const ValueView& value, std::string_view wanted) {
    if (!value.status_.ok()) return value.status_;
    if (value.is_null()) return absl::FailedPreconditionError(Cat(Name(value), " is NULL"));
    return WrongType(value, wanted);
  }

  static absl::Status WrongType(const ValueView& value, std::string_view wanted) {
    return Invalid(Name(value), " has type ", TypeName(*value.model_, Place(value).type), ", not ",
                   wanted);
  }
};

ValueView Record::root() const {
  const SchemaModel& model = ModelOf(schema());
  return ValueReader::Make(model, "", RootView(model, bytes_));
}

ValueView::Kind ValueView::kind() const {
  if (!status_.ok()) return Kind::kError;
  const View place = ValueReader::Place(*this);
  const Type& type = place.type;
  if (place.is_null()) return Kind::kNull;
  if (place.is_series()) return Kind::kVector;
  if (type.base == BaseType::kObject) return Kind::kObject;
  if (type.base == BaseType::kString) return Kind::kString;
  if (type.base == BaseType::kBool) return Kind::kBool;
  if (IsReal(type.base)) return Kind::kReal;
  if (type.timestamp) return Kind::kTimestamp;
  return type.index >= 0 ? Kind::kEnum : Kind::kInteger;
}

ValueView ValueView::operator[](std::string_view name) const {
  if (model_ == nullptr) return *this;
  const View place = ValueReader::Place(*this);
  if (union_index_ >= 0) {
    for (const EnumValue& member : model_->enums[union_index_].values) {
      if (member.name != name) continue;
      return ValueReader::Make(*model_, name_, name == member_name_ ? place : View{member.member});
    }
    if (place.is_null()) return ValueReader::Make(*model_, name_, {});
  }
  if (place.type.base == BaseType::kNone) return *this;
  if (place.type.base != BaseType::kObject) {
    return ValueReader::Error(ValueReader::WrongType(*this, "a table or struct"));
  }

  const Object& object = model_->objects[place.type.index];
  const absl::StatusOr<size_t> id = LookUpField(object, name);
  if (!id.ok()) return ValueReader::Error(id.status());
  const Field& field = object.fields[*id];
  const View child = place.is_null() ? NullView(field) : FieldView(*model_, place, field);
  if (field.type.base != BaseType::kUnion) return ValueReader::Make(*model_, field.name, child);
  const uint8_t tag = child.is_null() ? 0 : *FieldAt(place.at, TagSlot(field));
  return ValueReader::MakeUnion(*model_, field.name, child, field.type.index, tag);
}

ValueView ValueView::operator[](size_t index) const {
  const View place = ValueReader::Place(*this);
  if (place.type.base == BaseType::kNone) return *this;
  if (!place.is_series()) return ValueReader::Error(ValueReader::WrongType(*this, "a vector"));
  if (!place.is_null() && index >= place.size()) {
    return ValueReader::Error(absl::OutOfRangeError(Cat(
        ValueReader::Name(*this), " has ", place.size(), " elements, and so no [", index, "]")));
  }
  const View element =
      place.is_null() ? View{place.type.ElementType()} : ElementView(*model_, place, index);
  if (place.type.element != BaseType::kUnion) return ValueReader::Make(*model_, name_, element);
  const uint8_t tag = element.is_null() ? 0 : place.tags[index];
  return ValueReader::MakeUnion(*model_, name_, element, place.type.index, tag);
}

size_t ValueView::size() const {
  return kind() == Kind::kVector ? ValueReader::Place(*this).size() : 0;
}

std::vector<std::string_view> ValueView::field_names() const {
  std::vector<std::string_view> names;
  if (kind() != Kind::kObject) return names;
  for (const Field& field : model_->objects[ValueReader::Place(*this).type.index].fields) {
    if (IsShown(field)) names.push_back(field.name);
  }
  return names;
}

std::string ValueView::ToJson() const {
  if (model_ == nullptr) return "null";
  std::string json;
  AppendJson(*model_, ValueReader::Place(*this), json);
  return json;
}

absl::Status ValueView::GetNumber(internal::NumberType type, void* out) const {
  const View place = ValueReader::Place(*this);
  if (place.is_null() || !IsScalar(place.type.base))
    return ValueReader::Mismatch(*this, "a number");
  const absl::Status status = ConvertScalar(place.widened ? BaseType::kDouble : place.type.base,
                                            place.at, BaseTypeOf(type), static_cast<uint8_t*>(out));
  return status.ok() ? status : Prefixed(ValueReader::Name(*this), status);
}

absl::StatusOr<const void*> ValueView::GetElements(internal::NumberType type) const {
  const View place = ValueReader::Place(*this);
  const BaseType wanted = BaseTypeOf(type);
  const BaseType held = place.type.element;
  const bool is_byte = held == BaseType::kBool || held == BaseType::kUnionTag;
  if (kind() != Kind::kVector || (is_byte ? BaseType::kUint8 : held) != wanted) {
    return ValueReader::Mismatch(*this, TypeName({}, {BaseType::kVector, wanted}));
  }
  if (place.size() == 0) return static_cast<const void*>(nullptr);
  if (reinterpret_cast<uintptr_t>(place.data()) % type.size != 0) {
    return absl::FailedPreconditionError(
        Cat(ValueReader::Name(*this),
            " is in a nested FlatBuffer that its writer did not align; read it by element"));
  }
  return static_cast<const void*>(place.data());
}

absl::StatusOr<std::string_view> ValueView::GetStringView() const {
  const View place = ValueReader::Place(*this);
  if (kind() == Kind::kString) return place.string();
  if (kind() != Kind::kEnum) return ValueReader::Mismatch(*this, "a string or an enum");
  const Enum& type = model_->enums[place.type.index];
  if (const EnumValue* named = FindEnumValue(type, place.integer())) {
    return std::string_view(named->name);
  }
  return absl::OutOfRangeError(
      Cat(ValueReader::Name(*this), " is ", ToJson(), ", which is not one name of ", type.name));
}

absl::StatusOr<std::string> ValueView::GetString() const {
  if (kind() == Kind::kEnum) {
    const View place = ValueReader::Place(*this);
    const Enum& type = model_->enums[place.type.index];
    std::string names;
    const bool no_flags = type.bit_flags && place.integer() == 0;
    if (no_flags || AppendEnumName(type, place.integer(), names)) return names;
  }
  DQUOB_ASSIGN_OR_RETURN(const std::string_view text, GetStringView());
  return std::string(text);
}

absl::StatusOr<absl::Time> ValueView::GetTime() const {
  if (kind() != Kind::kTimestamp) return ValueReader::Mismatch(*this, "a timestamp");
  return absl::FromUnixNanos(ValueReader::Place(*this).integer());
}

}  // namespace dquob
