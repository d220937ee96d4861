// What expressions read and give at run time.
#ifndef DQUOB_QUERY_EXPR_VALUE_H_
#define DQUOB_QUERY_EXPR_VALUE_H_

#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "dquob/item.h"

namespace dquob::expr {

// One value, or NULL. It does not know its Kind, which is settled when the query is compiled, and
// it owns nothing.
class Value {
 public:
  Value() = default;  // NULL.

  static Value Bool(bool value) { return Uint(value ? 1 : 0); }
  // Also a timestamp or duration, in nanoseconds.
  static Value Int(int64_t value) { return Uint(static_cast<uint64_t>(value)); }
  static Value Uint(uint64_t value) { return {value, nullptr, 0}; }
  // A float is held widened.
  static Value Real(double value) { return Uint(std::bit_cast<uint64_t>(value)); }
  static Value Text(std::string_view text) {
    return {0, text.data(), static_cast<uint32_t>(text.size())};
  }
  // A table or struct; or whatever describes a computed array.
  static Value At(const void* address) { return {0, address, 0}; }
  // `member` is the table, struct or string that the union's offset leads to.
  static Value Union(uint8_t tag, const uint8_t* member) { return {tag, member, 0}; }
  // A vector or fixed array. For a vector of unions, `tags` is the first of its tags.
  static Value Vector(const uint8_t* first, uint32_t length, const uint8_t* tags = nullptr) {
    return {std::bit_cast<uintptr_t>(tags), first, length};
  }

  bool null() const { return null_; }
  bool boolean() const { return bits_ != 0; }
  int64_t integer() const { return static_cast<int64_t>(bits_); }
  uint64_t bits() const { return bits_; }
  double real() const { return std::bit_cast<double>(bits_); }
  std::string_view text() const { return {static_cast<const char*>(address_), length_}; }
  const uint8_t* address() const { return static_cast<const uint8_t*>(address_); }
  uint32_t length() const { return length_; }
  uint8_t tag() const { return static_cast<uint8_t>(bits_); }
  const uint8_t* tags() const {
    return std::bit_cast<const uint8_t*>(static_cast<uintptr_t>(bits_));
  }

 private:
  Value(uint64_t bits, const void* address, uint32_t length)
      : bits_(bits), address_(address), length_(length), null_(false) {}

  uint64_t bits_ = 0;
  const void* address_ = nullptr;
  uint32_t length_ = 0;
  bool null_ = true;
};

// One event. Both are null for the absent side of a left join, whose every field is NULL.
struct RowInput {
  const uint8_t* record = nullptr;  // Verified.
  const Envelope* envelope = nullptr;

  static RowInput Of(const Event& event) { return {event.record.bytes().data(), &event.envelope}; }
};

// What an expression is evaluated on. Entries that it does not use are not read.
struct Row {
  std::span<const RowInput> inputs;  // In the order of Scope::inputs.
  std::span<const Value> supplied;   // What the operator computed; see MakeSupplied.
};

}  // namespace dquob::expr

#endif  // DQUOB_QUERY_EXPR_VALUE_H_
