// A value inside a verified record, for code that walks any type.
#ifndef DQUOB_SCHEMAS_VIEW_H_
#define DQUOB_SCHEMAS_VIEW_H_

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "dquob/buffer.h"
#include "schemas/access.h"
#include "schemas/model.h"

namespace dquob {

// Offsets are already followed, a union is the member that it holds, a nested FlatBuffer is its
// root table, and an absent scalar is its default. Nothing is checked: each function takes only
// the types that it names, and none takes NULL.
struct View {
  Type type;
  const uint8_t* at = nullptr;    // Null for NULL.
  const uint8_t* tags = nullptr;  // Of a vector of unions: the first.
  // An absent float is read from the Field's default, which is held as a double.
  bool widened = false;

  bool is_null() const { return at == nullptr; }
  bool is_series() const { return type.base == BaseType::kVector || type.base == BaseType::kArray; }

  int64_t integer() const { return LoadInteger(type.base, at); }
  double real() const { return widened ? Load<double>(at) : LoadReal(type.base, at); }
  std::string_view string() const { return StringAt(at); }

  // Of a vector or array.
  size_t size() const {
    return type.base == BaseType::kArray ? type.fixed_length : VectorLength(at);
  }
  const uint8_t* data() const { return type.base == BaseType::kArray ? at : VectorData(at); }
};

View RootView(const SchemaModel& model, Bytes record);

// `field` of the table or struct `object`. It must not be deprecated.
View FieldView(const SchemaModel& model, const View& object, const Field& field);

// NULL, of the type that FieldView gives.
View NullView(const Field& field);

View ElementView(const SchemaModel& model, const View& series, size_t i);

}  // namespace dquob

#endif  // DQUOB_SCHEMAS_VIEW_H_
