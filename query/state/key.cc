#include "query/state/key.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <utility>

namespace dquob {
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

// The finaliser of SplitMix64.
uint64_t Mixed(uint64_t bits) {
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

char* PutRank(uint64_t rank, char* at) {
  const uint64_t digits = __builtin_bswap64(rank);
  std::memcpy(at, &digits, sizeof(digits));
  return at + sizeof(digits);
}

uint64_t TakeRank(std::string_view& bytes) {
  uint64_t rank = 0;
  for (size_t i = 0; i < sizeof(rank); ++i) rank = rank << 8 | static_cast<uint8_t>(bytes[i]);
  bytes.remove_prefix(sizeof(rank));
  return rank;
}

// Writes at most twice the text's bytes, and two more.
char* PutText(std::string_view text, char* at) {
  for (size_t zero = text.find('\0'); zero != std::string_view::npos; zero = text.find('\0')) {
    at = std::copy_n(text.data(), zero + 1, at);
    *at++ = kZeroInText;
    text.remove_prefix(zero + 1);
  }
  at = std::copy_n(text.data(), text.size(), at);
  *at++ = '\0';
  *at++ = kEndOfText;
  return at;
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

expr::Nodes ValuesOf(std::span<const SortKey> keys) {
  expr::Nodes values;
  for (const SortKey& key : keys) values.push_back(key.value);
  return values;
}

std::vector<Kind> KindsOf(std::span<const expr::NodePtr> nodes) {
  std::vector<Kind> kinds;
  for (const expr::NodePtr& node : nodes) kinds.push_back(node->kind());
  return kinds;
}

uint64_t KeyBits(const Value& value, Kind kind) {
  if (!IsFloating(kind)) return value.bits();
  if (std::isnan(value.real())) return kQuietNan;
  return value.real() == 0 ? 0 : value.bits();
}

uint64_t StableHash(std::string_view text) {
  uint64_t hash = 0xcbf29ce484222325;  // FNV-1a.
  for (const char byte : text) hash = (hash ^ static_cast<uint8_t>(byte)) * 0x100000001b3;
  return Mixed(hash);
}

uint64_t HashOfValue(const Value& value, Kind kind) {
  return kind == Kind::kText ? StableHash(value.text()) : Mixed(KeyBits(value, kind));
}

void AppendTieBreak(std::span<const Event* const> events, const Envelope& envelope,
                    std::string& key) {
  constexpr size_t kSampleBytes = 256;
  uint64_t hash = Mixed(envelope.time_ns);
  for (const Event* event : events) {
    const Bytes bytes = event != nullptr ? event->record.bytes() : Bytes();
    const std::string_view sample(reinterpret_cast<const char*>(bytes.data()),
                                  std::min(bytes.size(), kSampleBytes));
    hash = Mixed(hash + StableHash(sample) + (event != nullptr ? event->envelope.sequence : 0));
  }
  key.resize(key.size() + kTieBreakBytes);
  PutRank(hash, PutRank(envelope.sequence, &key[key.size() - kTieBreakBytes]));
}

KeyCodec::KeyCodec(std::span<const SortKey> keys)
    : kinds_(KindsOf(ValuesOf(keys))), order_(keys.begin(), keys.end()) {}

std::string_view KeyCodec::Encode(std::span<const Value> keys) {
  size_t room = 0;
  for (size_t i = 0; i < kinds_.size(); ++i)
    room += 1 + sizeof(uint64_t) + size_t{2} * keys[i].length();
  if (bytes_.size() < room) bytes_.resize(room);
  char* at = bytes_.data();
  for (size_t i = 0; i < kinds_.size(); ++i) {
    const Value& key = keys[i];
    const bool nulls_first = !order_.empty() && order_[i].nulls_first;
    *at++ = key.null() != nulls_first ? kAbsent : kPresent;
    if (key.null()) continue;
    const bool descends = !order_.empty() && order_[i].descending;
    if (kinds_[i] != Kind::kText) {
      const uint64_t rank = Rank(Value::Uint(KeyBits(key, kinds_[i])), kinds_[i]);
      at = PutRank(descends ? ~rank : rank, at);
      continue;
    }
    char* begin = std::exchange(at, PutText(key.text(), at));
    for (; descends && begin < at; ++begin) *begin = static_cast<char>(~*begin);
  }
  return {bytes_.data(), at};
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

}  // namespace dquob
