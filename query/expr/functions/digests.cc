// hash, md5 and hex.
#include <md5.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <string>
#include <utility>

#include "absl/strings/str_format.h"
#include "query/expr/array/hooks.h"
#include "query/expr/functions/builtin.h"
#include "query/expr/functions/calendar.h"

namespace dquob::expr {
namespace {

// hash() gives DuckDB's numbers. Users store them and partition by them, so they must not change.
constexpr uint64_t kHashMultiplier = 0xd6e8feb86659fd93;
constexpr uint64_t kHashOfNull = 0xbf58476d1ce4e5b9;

uint64_t Stir(uint64_t x) { return (x ^ (x >> 32)) * kHashMultiplier; }

uint64_t HashOfBits(uint64_t x) {
  x = Stir(Stir(x));
  return x ^ (x >> 32);
}

uint64_t HashOfInteger(int64_t n) { return HashOfBits(static_cast<uint64_t>(n)); }

uint64_t HashOfText(std::string_view text) {
  uint64_t hash = 0xe17a1465 ^ (text.size() * 0xc6a4a7935bd1e995);
  for (size_t at = 0; at < text.size(); at += sizeof(uint64_t)) {
    uint64_t word = 0;
    std::memcpy(&word, text.data() + at, std::min(sizeof(word), text.size() - at));
    hash = (hash ^ word) * kHashMultiplier;
  }
  return HashOfBits(hash);
}

// DuckDB counts microseconds. What is left over is mixed in apart, and changes nothing if it is 0.
uint64_t HashOfMicroseconds(int64_t nanoseconds) {
  return HashOfInteger(nanoseconds / kMicrosecond) ^
         Stir(HashOfInteger(nanoseconds % kMicrosecond));
}

uint64_t HashOfDuration(int64_t nanoseconds) {
  constexpr int64_t kDaysPerMonth = 30;
  const int64_t days = nanoseconds / kDay;
  return HashOfInteger(days / kDaysPerMonth) ^ HashOfInteger(days % kDaysPerMonth) ^
         HashOfMicroseconds(nanoseconds % kDay);
}

// Adding zero turns -0.0 into 0.0.
double CanonicalReal(double x) {
  return std::isnan(x) ? std::numeric_limits<double>::quiet_NaN() : x + 0.0;
}

uint64_t HashOfValue(const Value& value, const ValueType& type) {
  if (value.null()) return kHashOfNull;
  switch (type.kind) {
    case Kind::kText:
      return HashOfText(value.text());
    case Kind::kFloat:
      return HashOfBits(std::bit_cast<uint32_t>(static_cast<float>(CanonicalReal(value.real()))));
    case Kind::kDouble:
      return HashOfBits(std::bit_cast<uint64_t>(CanonicalReal(value.real())));
    case Kind::kTimestamp:
      if (!type.is_date() || value.integer() % kDay != 0)
        return HashOfMicroseconds(value.integer());
      return HashOfBits(static_cast<uint32_t>(value.integer() / kDay));
    case Kind::kDuration:
      return HashOfDuration(value.integer());
    default:
      return HashOfBits(value.bits());
  }
}

Value HashValues(const Call& call) {
  uint64_t hash = 0;
  for (size_t i = 0; i < call.size; ++i) {
    hash = Stir(hash) ^ HashOfValue(call[i], call.node->children[i]->type);
  }
  return Value::Uint(hash);
}

Value HexDigitsOf(std::string_view bytes, std::string_view digits, Frame& frame) {
  if (!frame.HasRoom(2 * bytes.size())) return {};
  std::string& out = frame.Scratch();
  out.resize(2 * bytes.size());
  char* next = out.data();
  for (const char byte : bytes) {
    *next++ = digits[static_cast<uint8_t>(byte) >> 4];
    *next++ = digits[byte & 0xf];
  }
  return frame.Keep(out);
}

Value HexOfText(const Call& call) {
  return HexDigitsOf(call[0].text(), "0123456789ABCDEF", *call.frame);
}

Value HexOfInteger(const Call& call) {
  std::string& out = call.frame->Scratch();
  absl::StrAppendFormat(&out, "%X", call[0].bits());
  return call.frame->Keep(out);
}

Value Md5OfText(const Call& call) {
  MD5_CTX state;
  std::array<uint8_t, MD5_DIGEST_LENGTH> digest{};
  MD5Init(&state);
  MD5Update(&state, call[0].address(), call[0].length());
  MD5Final(digest.data(), &state);
  return HexDigitsOf({reinterpret_cast<const char*>(digest.data()), digest.size()},
                     "0123456789abcdef", *call.frame);
}

Value BytesAsText(const Call& call) { return Value::Text(call[0].text()); }

// These take a vector of bytes as DuckDB does a BLOB.
Bound BindOfBytes(const Context& context, std::string_view name, Nodes& arguments, Span span) {
  NodePtr& value = arguments[0];
  if (IsSequence(value->kind()) && value->type.stored.element == BaseType::kUint8) {
    DQUOB_ASSIGN_OR_RETURN(value, BindArrayArgument(context, value, BaseType::kUint8));
    value = MakeCall("bytes as text", Kind::kText, BytesAsText, {value}, value->span);
  }
  return BindOverload(context, name, arguments, span);
}

Bound BindHash(const Context& context, std::string_view name, Nodes& arguments, Span span) {
  Facts facts = {.cost = 2 * arguments.size()};
  for (NodePtr& argument : arguments) {
    DQUOB_ASSIGN_OR_RETURN(argument, Settle(context, argument));
    if (!IsComparable(argument->kind())) {
      return context.Error(argument->span, "hash() needs a number, text or a time, but this is ",
                           argument->type.Describe(), "; give it the fields or elements");
    }
    if (argument->kind() == Kind::kText) facts = Heavy(facts.cost + 6);
  }
  return Make({.op = Op::kCall,
               .type = ValueType::Of(Kind::kUint),
               .children = std::move(arguments),
               .span = span,
               .facts = facts,
               .name = std::string(name),
               .kernel = HashValues,
               .strict = false});
}

constexpr Overload kDigestOverloads[] = {
    {"md5", {Kind::kText}, Kind::kText, Md5OfText, Heavy(80)},
    {"hex", {Kind::kText}, Kind::kText, HexOfText, Heavy(20)},
    {"hex", {Kind::kInt}, Kind::kText, HexOfInteger, Heavy(20)},
    {"hex", {Kind::kUint}, Kind::kText, HexOfInteger, Heavy(20)},
};

constexpr Special kDigestSpecials[] = {
    {"hash", 1, kAnyNumber, BindHash, /*takes_arrays=*/true},
    {"md5", 1, 1, BindOfBytes, /*takes_arrays=*/true},
    {"hex", 1, 1, BindOfBytes, /*takes_arrays=*/true},
};

constexpr Alias kDigestAliases[] = {{"to_hex", "hex"}};

}  // namespace

Library DigestFunctions() {
  return {kDigestOverloads, kDigestSpecials, kDigestAliases, /*yields=*/true};
}

}  // namespace dquob::expr
