// The order of values in groups, in which all NaNs are one value above any number, and NULL is
// last.
#ifndef DQUOB_QUERY_STATE_KEY_H_
#define DQUOB_QUERY_STATE_KEY_H_

#include <compare>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "query/expr/tree.h"
#include "query/expr/type.h"
#include "query/expr/value.h"

namespace dquob {

// `kind` is comparable. A negative zero comes before a positive one.
std::strong_ordering Order(const expr::Value& a, const expr::Value& b, expr::Kind kind);

// One item of an ORDER BY.
struct SortKey {
  expr::NodePtr value;
  bool descending = false;
  bool nulls_first = false;
};

expr::Nodes ValuesOf(std::span<const SortKey> keys);
std::vector<expr::Kind> KindsOf(std::span<const expr::NodePtr> nodes);

// Stored formats rely on these hashes, which are the same in every process and release. Both zeros
// are one value, as are all NaNs.
uint64_t StableHash(std::string_view text);
uint64_t HashOfValue(const expr::Value& value, expr::Kind kind);
// The bits of a value that is neither text nor NULL, with one pattern for values that are one key.
uint64_t KeyBits(const expr::Value& value, expr::Kind kind);

// Appends bytes that put rows whose keys tie in an order that owes nothing to how they came: by
// their sequence numbers, and then by a sample of their records.
inline constexpr size_t kTieBreakBytes = 16;
void AppendTieBreak(std::span<const Event* const> events, const Envelope& envelope,
                    std::string& key);

// Turns the keys of a group into bytes that sort as the keys do, and back. Both zeros are one key.
// What a call gives is valid until it is next made.
class KeyCodec {
 public:
  explicit KeyCodec(std::vector<expr::Kind> kinds)
      : kinds_(std::move(kinds)), texts_(kinds_.size()) {}
  // Its bytes sort as the ORDER BY asks, and cannot be decoded.
  explicit KeyCodec(std::span<const SortKey> keys);

  std::string_view Encode(std::span<const expr::Value> keys);
  void Decode(std::string_view bytes, std::span<expr::Value> keys);

 private:
  std::vector<expr::Kind> kinds_;
  std::vector<SortKey> order_;      // Empty if every key ascends, with NULL last.
  std::string bytes_;               // Its length is only room.
  std::vector<std::string> texts_;  // By key.
};

}  // namespace dquob

#endif  // DQUOB_QUERY_STATE_KEY_H_
