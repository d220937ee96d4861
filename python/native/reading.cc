#include "python/native/reading.h"

#include <string>

#include "base/limits.h"
#include "python/native/arrays.h"
#include "schemas/shape_fields.h"
#include "schemas/trusted_record.h"
#include "schemas/view.h"

namespace dquob::python {
namespace {

// The most that every version of NumPy allows.
constexpr size_t kMaxAxes = 32;

// Its name, or for bit flags their names with spaces between. Empty if it has none.
std::string EnumName(const Enum& type, int64_t value) {
  if (const EnumValue* found = FindEnumValue(type, value)) return found->name;
  if (!type.bit_flags) return "";
  std::string names;
  for (const EnumValue& flag : type.values) {
    if (flag.value == 0 || (value & flag.value) != flag.value) continue;
    names.append(names.empty() ? "" : " ").append(flag.name);
    value &= ~flag.value;
  }
  return value == 0 ? names : "";
}

class Reader {
 public:
  explicit Reader(const Record& record) : record_(record), model_(ModelOf(record.schema())) {}

  View root() const { return RootView(model_, record_.bytes()); }

  py::object Member(const View& object, const Field& field) const {
    const View value = FieldView(model_, object, field);
    if (value.is_null() || value.type.base != BaseType::kVector || !IsDense(value)) {
      return Value(value);
    }
    const Field* shape = FindShapeField(model_.objects[object.type.index], field);
    return Dense(value, shape == nullptr ? View() : FieldView(model_, object, *shape));
  }

  py::object Value(const View& value) const {
    if (value.is_null()) return py::none();
    if (IsScalar(value.type.base)) return Scalar(value);
    if (value.type.base == BaseType::kString) return ToStr(value.string());
    if (value.is_series()) return IsDense(value) ? Dense(value, View()) : List(value);
    py::dict fields;
    for (const Field& field : model_.objects[value.type.index].fields) {
      if (IsShown(field)) fields[ToStr(field.name)] = Member(value, field);
    }
    return fields;
  }

 private:
  bool IsDense(const View& series) const {
    const Type element = series.type.ElementType();
    return (IsScalar(element.base) && element.base != BaseType::kUnionTag) ||
           IsStruct(model_, element);
  }

  py::object Scalar(const View& value) const {
    const Type& type = value.type;
    if (IsReal(type.base)) return py::float_(value.real());
    const int64_t number = value.integer();
    if (type.base == BaseType::kBool) return py::bool_(number != 0);
    if (type.timestamp) return ToDatetime64(number);
    if (type.index >= 0) {
      const std::string name = EnumName(model_.enums[type.index], number);
      if (!name.empty()) return ToStr(name);
    }
    return type.base == BaseType::kUint64 ? py::int_(static_cast<uint64_t>(number))
                                          : py::int_(number);
  }

  py::object List(const View& series) const {
    py::list elements(series.size());
    for (size_t i = 0; i < series.size(); ++i) elements[i] = Value(ElementView(model_, series, i));
    return elements;
  }

  py::object Dense(const View& series, const View& dimensions) const {
    const Type element = series.type.ElementType();
    const Bytes bytes(series.data(), series.size() * InlineSize(model_, element));
    return ToArray(Buffer(TrustedRecord::ToBuffer(record_).owner(), bytes),
                   DtypeOf(model_, element), Shape(dimensions, series.size()));
  }

  // `dimensions` if they are those of `count` elements, and otherwise flat.
  py::object Shape(const View& dimensions, size_t count) const {
    if (dimensions.is_null() || dimensions.size() == 0 || dimensions.size() > kMaxAxes) {
      return py::int_(count);
    }
    py::tuple shape(dimensions.size());
    uint64_t product = 1;  // Of those that are not 0, which NumPy bounds even in an empty array.
    bool is_empty = false;
    for (size_t i = 0; i < dimensions.size(); ++i) {
      const auto length = static_cast<uint64_t>(ElementView(model_, dimensions, i).integer());
      if (length > kMaxRecordBytes / product) return py::int_(count);
      is_empty |= length == 0;
      product *= length == 0 ? 1 : length;
      shape[i] = length;
    }
    if ((is_empty ? 0 : product) != count) return py::int_(count);
    return shape;
  }

  const Record& record_;
  const SchemaModel& model_;
};

}  // namespace

py::object ReadField(const Record& record, const Field& field) {
  const Reader reader(record);
  return reader.Member(reader.root(), field);
}

py::object ReadAll(const Record& record) {
  const Reader reader(record);
  return reader.Value(reader.root());
}

}  // namespace dquob::python
