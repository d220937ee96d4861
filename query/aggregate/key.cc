#include "query/aggregate/key.h"

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>

namespace dquob::aggregate {
namespace {

using expr::Kind;
using expr::Value;

constexpr uint64_t kSignBit = uint64_t{1} << 63;
constexpr uint64_t kQuietNan = 0x7ff8'0000'0000'0000;

// Each key begins with one of these.
constexpr char kPresent = 0;
constexpr char kAbsent = 1;
// In text, each zero byte is followed by one of these.
constexpr char kEndOfText = 0;
constexpr char kZeroInText = 1;

// An unsigned number that sorts as the value does.
uint64_t Rank(const Value& value, Kind kind) {
  if (!IsFloating(kind)) return kind == Kind::kUint ? value.bits() : value.bits() ^ kSignBit;
  const uint64_t bits = std::isnan(value.real()) ? kQuietNan : value.bits();
  return (bits & kSignBit) != 0 ? ~bits : bits ^ kSignBit;
}

Value FromRank(uint64_t rank, Kind kind) {
  if (kind == Kind::kUint) return Value::Uint(rank);
  return Value::Uint(IsFloating(kind) && (rank & kSignBit) == 0 ? ~rank : rank ^ kSignBit);
}

void PutRank(uint64_t rank, std::string& bytes) {
  std::array<char, sizeof(rank)> digits{};
  for (size_t i = 0; i < digits.size(); ++i) digits[i] = static_cast<char>(rank >> (56 - 8 * i));
  bytes.append(digits.data(), digits.size());
}

uint64_t TakeRank(std::string_view& bytes) {
  uint64_t rank = 0;
  for (size_t i = 0; i < sizeof(rank); ++i) rank = rank << 8 | static_cast<uint8_t>(bytes[i]);
  bytes.remove_prefix(sizeof(rank));
  return rank;
}

void PutText(std::string_view text, std::string& bytes) {
  for (size_t zero = text.find('\0'); zero != std::string_view::npos; zero = text.find('\0')) {
    bytes.append(text.substr(0, zero + 1)).push_back(kZeroInText);
    text.remove_prefix(zero + 1);
  }
  bytes.append(text).push_back('\0');
  bytes.push_back(kEndOfText);
}

void TakeText(std::string_view& bytes, std::string& text) {
  text.clear();
  for (bool more = true; more;) {
    const size_t zero = bytes.find('\0');
    more = bytes[zero + 1] == kZeroInText;
    text.append(bytes.substr(0, more ? zero + 1 : zero));
    bytes.remove_prefix(zero + 2);
  }
}

}  // namespace

std::strong_ordering Order(const Value& a, const Value& b, Kind kind) {
  if (a.null() || b.null()) return a.null() <=> b.null();
  return kind == Kind::kText ? a.text() <=> b.text() : Rank(a, kind) <=> Rank(b, kind);
}

std::string_view KeyCodec::Encode(std::span<const Value> keys) {
  bytes_.clear();
  for (size_t i = 0; i < kinds_.size(); ++i) {
    const Value& key = keys[i];
    bytes_.push_back(key.null() ? kAbsent : kPresent);
    if (key.null()) continue;
    if (kinds_[i] == Kind::kText) {
      PutText(key.text(), bytes_);
    } else {
      const bool zero = IsFloating(kinds_[i]) && key.real() == 0;
      PutRank(Rank(zero ? Value::Real(0) : key, kinds_[i]), bytes_);
    }
  }
  return bytes_;
}

void KeyCodec::Decode(std::string_view bytes, std::span<Value> keys) {
  for (size_t i = 0; i < kinds_.size(); ++i) {
    const bool absent = bytes[0] == kAbsent;
    bytes.remove_prefix(1);
    if (absent) {
      keys[i] = {};
    } else if (kinds_[i] == Kind::kText) {
      TakeText(bytes, texts_[i]);
      keys[i] = Value::Text(texts_[i]);
    } else {
      keys[i] = FromRank(TakeRank(bytes), kinds_[i]);
    }
  }
}

}  // namespace dquob::aggregate
