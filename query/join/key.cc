#include "query/join/key.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <span>

#include "query/expr/numbers.h"

namespace dquob::join {
namespace {

using expr::Kind;
using expr::Value;

// Each value is a tag and eight bytes, and for text its characters.
enum class Tag : char { kNull, kNan, kNegative, kNatural, kReal, kText };
constexpr size_t kHeadBytes = 1 + sizeof(uint64_t);

struct Head {
  Tag tag;
  uint64_t bits = 0;
};

Head OfInteger(expr::Wide n) {
  return {n < 0 ? Tag::kNegative : Tag::kNatural, static_cast<uint64_t>(n)};
}

Head HeadOf(const Value& value, Kind kind) {
  if (value.null()) return {Tag::kNull};
  if (kind == Kind::kText) return {Tag::kText, value.length()};
  if (!IsFloating(kind)) return OfInteger(expr::ToWide(value, kind));
  const double x = value.real();
  if (std::isnan(x)) return {Tag::kNan};
  const bool is_integer = x == std::trunc(x) && x >= -0x1p63 && x < 0x1p64;
  return is_integer ? OfInteger(static_cast<expr::Wide>(x)) : Head{Tag::kReal, value.bits()};
}

}  // namespace

KeyReader::KeyReader(const expr::Nodes& values, Unknown unknown)
    : values_(values), unknown_(unknown) {
  for (const expr::NodePtr& value : values) kinds_.push_back(value->kind());
  if (values.size() != 1 || IsFloating(kinds_[0])) return;
  const std::optional<expr::RootScalar> field = expr::RootScalar::Of(*values[0]);
  if (field && field->type != BaseType::kUint64) field_ = field;
}

std::optional<std::string_view> KeyReader::ReadBytes(const expr::Row& row) {
  return kinds_.empty() ? std::string_view() : Encode(values_.Evaluate(row));
}

[[gnu::noinline]] std::optional<Key> KeyReader::Compute(const expr::Row& row) {
  if (kinds_.empty()) return Key();
  const std::span<const Value> values = values_.Evaluate(row);
  if (values.size() == 1) {
    const Head head = HeadOf(values[0], kinds_[0]);
    const auto number = static_cast<int64_t>(head.bits);
    if (head.tag == (number < 0 ? Tag::kNegative : Tag::kNatural)) return Key{.number = number};
  }
  const std::optional<std::string_view> bytes = Encode(values);
  return bytes ? std::optional(Key{.bytes = *bytes}) : std::nullopt;
}

std::optional<std::string_view> KeyReader::Encode(std::span<const Value> values) {
  if (values.empty()) return std::nullopt;
  size_t size = 0;
  for (size_t i = 0; i < values.size(); ++i) {
    const Head head = HeadOf(values[i], kinds_[i]);
    if (head.tag <= Tag::kNan && unknown_ == Unknown::kMatchesNothing) return std::nullopt;
    const std::string_view text = head.tag == Tag::kText ? values[i].text() : std::string_view();
    const size_t end = size + kHeadBytes + text.size();
    if (end > bytes_.size()) bytes_.resize(end);
    char* at = bytes_.data() + size;
    *at = static_cast<char>(head.tag);
    std::memcpy(at + 1, &head.bits, sizeof(head.bits));
    std::ranges::copy(text, at + kHeadBytes);
    size = end;
  }
  return std::string_view(bytes_.data(), size);
}

}  // namespace dquob::join
