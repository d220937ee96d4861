#ifndef DQUOB_RECORD_BUILDER_H_
#define DQUOB_RECORD_BUILDER_H_

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <type_traits>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "dquob/record.h"
#include "dquob/schema.h"
#include "dquob/value_view.h"

namespace dquob {

class Publisher;
class RecordDraft;

// A place in the record that a RecordBuilder is making. Valid until Finish.
class ValueSlot {
 public:
  // A field of this table or struct; or a member of this union, which then holds that one. Naming a
  // table, struct or vector is enough to make it present.
  ValueSlot operator[](std::string_view name) const;

  // A new last element of this vector or array.
  ValueSlot Append() const;

  // Copies `value` here, in place of any earlier one. It may be:
  //
  //   a number, bool or C++ enum   for any of those, or a timestamp in nanoseconds. An integer must
  //                                fit exactly; a float or double is rounded to the nearest
  //   text                         for a string, an enum's name, bit flags as names with spaces
  //                                between, or a timestamp in ISO 8601
  //   absl::Time                   for a timestamp
  //   a container, span or {list}  of any of these, for a vector or array. A nested FlatBuffer
  //                                takes its bytes
  //   std::optional, std::nullopt  for what may be NULL
  template <typename T>
  void Set(const T& value) const;
  template <typename T>
  void Set(std::initializer_list<T> values) const {
    Set(std::span<const T>(values.begin(), values.size()));
  }

  // Sets the field `name`, and gives this slot back for more.
  template <typename T>
  ValueSlot Set(std::string_view name, const T& value) const {
    (*this)[name].Set(value);
    return *this;
  }
  template <typename T>
  ValueSlot Set(std::string_view name, std::initializer_list<T> values) const {
    (*this)[name].Set(values);
    return *this;
  }

  // Sets this vector to `count` elements that the caller is to write, all of them, before Finish.
  // `T` must be the vector's own element type. After a mistake the span is empty.
  template <typename T>
  std::span<T> Borrow(size_t count) const {
    auto* first = static_cast<T*>(BorrowNumbers(internal::NumberTypeOf<T>(), count));
    return {first, first != nullptr ? count : 0};
  }

 private:
  friend class RecordBuilder;

  ValueSlot(RecordDraft* draft, uint64_t place) : draft_(draft), place_(place) {}

  void SetNumber(internal::NumberType type, const void* value) const;
  void SetNumbers(internal::NumberType type, const void* first, size_t count) const;
  void* BorrowNumbers(internal::NumberType type, size_t count) const;
  void SetText(std::string_view text) const;
  void SetTime(absl::Time time) const;
  void SetNull() const;
  void SetEmpty() const;

  RecordDraft* draft_;
  uint64_t place_;
};

// Makes records by field name, without generated types:
//
//   RecordBuilder builder(schema);
//   builder.Set("step", 7).Set("gas", "O3").Set("values", values);
//   builder["pos"].Set("x", 1.5).Set("y", 2.5);
//   builder["tags"].Append().Set("calm");
//   absl::StatusOr<Record> record = builder.Finish();
//
// Fields may be set in any order. One that is not set is absent, or in a struct zero. One thread
// uses a builder at a time.
class RecordBuilder {
 public:
  explicit RecordBuilder(const Schema& schema);
  RecordBuilder(RecordBuilder&& other) noexcept;
  RecordBuilder& operator=(RecordBuilder&& other) noexcept;
  ~RecordBuilder();

  // These are ValueSlot's, on the root table.
  ValueSlot operator[](std::string_view name) { return root()[name]; }
  template <typename T>
  RecordBuilder& Set(std::string_view name, const T& value) {
    root().Set(name, value);
    return *this;
  }
  template <typename T>
  RecordBuilder& Set(std::string_view name, std::initializer_list<T> values) {
    root().Set(name, values);
    return *this;
  }

  ValueSlot root();

  // The first mistake made so far, which Finish will give.
  const absl::Status& status() const;

  // The record, or else the first mistake made, with the path to its field. Either way the builder
  // is then empty, and keeps its memory for the next record.
  absl::StatusOr<Record> Finish();

 private:
  friend class Publisher;

  explicit RecordBuilder(std::unique_ptr<RecordDraft> draft);

  std::unique_ptr<RecordDraft> draft_;
};

template <typename T>
void ValueSlot::Set(const T& value) const {
  if constexpr (std::is_arithmetic_v<T>) {
    SetNumber(internal::NumberTypeOf<T>(), &value);
  } else if constexpr (std::is_enum_v<T>) {
    Set(static_cast<std::underlying_type_t<T>>(value));
  } else if constexpr (std::is_convertible_v<const T&, std::string_view>) {
    SetText(value);
  } else if constexpr (std::is_same_v<T, absl::Time>) {
    SetTime(value);
  } else if constexpr (std::is_same_v<T, std::nullopt_t>) {
    SetNull();
  } else if constexpr (internal::kIsOptional<T>) {
    value.has_value() ? Set(*value) : SetNull();
  } else {
    using Element = std::remove_cvref_t<decltype(*std::begin(value))>;
    if constexpr (std::is_arithmetic_v<Element> && requires { std::data(value); }) {
      SetNumbers(internal::NumberTypeOf<Element>(), std::data(value), std::size(value));
    } else {
      SetEmpty();
      for (const std::iter_value_t<decltype(std::begin(value))>& element : value) {
        Append().Set(element);
      }
    }
  }
}

}  // namespace dquob

#endif  // DQUOB_RECORD_BUILDER_H_
