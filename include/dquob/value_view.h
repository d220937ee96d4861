#ifndef DQUOB_VALUE_VIEW_H_
#define DQUOB_VALUE_VIEW_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"

namespace dquob {

struct SchemaModel;

namespace internal {

// A C++ arithmetic type, described at run time.
struct NumberType {
  uint8_t size = 0;
  bool is_signed = false;
  bool is_real = false;
  bool is_bool = false;
};

template <typename T>
constexpr NumberType NumberTypeOf() {
  static_assert(std::is_arithmetic_v<T> && sizeof(T) <= 8, "not a type that a record can hold");
  return {sizeof(T), std::is_signed_v<T>, std::is_floating_point_v<T>, std::is_same_v<T, bool>};
}

template <typename T>
inline constexpr bool kIsSpan = false;
template <typename T>
inline constexpr bool kIsSpan<std::span<const T>> = true;

template <typename T>
inline constexpr bool kIsOptional = false;
template <typename T>
inline constexpr bool kIsOptional<std::optional<T>> = true;

}  // namespace internal

// A value in a Record, for reading without generated types:
//
//   absl::StatusOr<double> x = record["pos"]["x"].Get<double>();
//
// A wrong step, such as a misspelt name, gives a view that carries the error to the end of the
// chain. A step through NULL gives NULL. Views, and the spans and string_views got from them, are
// valid for as long as a copy of the record lives.
class ValueView {
 public:
  enum class Kind {
    kError,
    kNull,
    kBool,
    kInteger,
    kReal,
    kTimestamp,
    kEnum,
    kString,
    kVector,  // Or a fixed array.
    kObject,  // A table or struct, or the root of a nested FlatBuffer.
  };

  // NULL.
  ValueView() = default;

  // A union has the kind of the member that it holds.
  Kind kind() const;
  // True of an absent optional scalar, string, vector, table, struct or union, and of a union
  // member that the schema does not know. Any other absent scalar has its default.
  bool is_null() const { return kind() == Kind::kNull; }
  const absl::Status& status() const { return status_; }

  // A field of a table or struct. On a union: the member so named, which is NULL unless the union
  // holds it; or else a field of whichever member it holds.
  ValueView operator[](std::string_view name) const;
  // An element of a vector or array.
  ValueView operator[](size_t index) const;

  // The elements of a vector or array; 0 for anything else.
  size_t size() const;
  // The fields of a table or struct, in order; none for anything else.
  std::vector<std::string_view> field_names() const;
  // The name of the member that a union holds; empty for anything else.
  std::string_view member_name() const { return member_name_; }

  // The value as `T`, which may be:
  //
  //   bool or an integer type   any number, enum or timestamp (in nanoseconds) that fits exactly
  //   float, double             any number in range, rounded to the nearest
  //   std::string_view          a string, or an enum's name
  //   std::string               those, or bit flags as names with spaces between
  //   absl::Time                a timestamp
  //   std::span<const N>        a vector or array of just that number type, with no copy; one of
  //                             bool is read as uint8_t
  //   std::optional<T>          any of those, or NULL
  //
  // InvalidArgument for another type, OutOfRange if it does not fit, FailedPrecondition for NULL.
  template <typename T>
  absl::StatusOr<T> Get() const;

  // As Record::ToJson writes it. An error is `null`.
  std::string ToJson() const;

 private:
  friend class ValueReader;

  absl::Status GetNumber(internal::NumberType type, void* out) const;
  absl::StatusOr<const void*> GetElements(internal::NumberType type) const;
  absl::StatusOr<std::string_view> GetStringView() const;
  absl::StatusOr<std::string> GetString() const;
  absl::StatusOr<absl::Time> GetTime() const;

  absl::Status status_;
  const SchemaModel* model_ = nullptr;
  std::string_view name_;  // Of the last field on the way here.
  std::string_view member_name_;
  int32_t union_index_ = -1;
  alignas(void*) unsigned char place_[48] = {};  // Its type and address.
};

template <typename T>
absl::StatusOr<T> ValueView::Get() const {
  if constexpr (internal::kIsOptional<T>) {
    if (is_null()) return T();
    auto value = Get<typename T::value_type>();
    if (!value.ok()) return value.status();
    return T(*std::move(value));
  } else if constexpr (internal::kIsSpan<T>) {
    using Number = typename T::value_type;
    static_assert(!std::is_same_v<Number, bool>, "read a vector of bool as uint8_t");
    const absl::StatusOr<const void*> first = GetElements(internal::NumberTypeOf<Number>());
    if (!first.ok()) return first.status();
    return T(static_cast<const Number*>(*first), size());
  } else if constexpr (std::is_same_v<T, std::string_view>) {
    return GetStringView();
  } else if constexpr (std::is_same_v<T, std::string>) {
    return GetString();
  } else if constexpr (std::is_same_v<T, absl::Time>) {
    return GetTime();
  } else {
    T value{};
    if (absl::Status status = GetNumber(internal::NumberTypeOf<T>(), &value); !status.ok()) {
      return status;
    }
    return value;
  }
}

}  // namespace dquob

#endif  // DQUOB_VALUE_VIEW_H_
