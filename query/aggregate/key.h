// The order of values in groups, in which all NaNs are one value above any number, and NULL is
// last.
#ifndef DQUOB_QUERY_AGGREGATE_KEY_H_
#define DQUOB_QUERY_AGGREGATE_KEY_H_

#include <compare>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "query/expr/type.h"
#include "query/expr/value.h"

namespace dquob::aggregate {

// `kind` is comparable. A negative zero comes before a positive one.
std::strong_ordering Order(const expr::Value& a, const expr::Value& b, expr::Kind kind);

// Turns the keys of a group into bytes that sort as the keys do, and back. Both zeros are one key.
// What a call gives is valid until it is next made.
class KeyCodec {
 public:
  explicit KeyCodec(std::vector<expr::Kind> kinds)
      : kinds_(std::move(kinds)), texts_(kinds_.size()) {}

  std::string_view Encode(std::span<const expr::Value> keys);
  void Decode(std::string_view bytes, std::span<expr::Value> keys);

 private:
  std::vector<expr::Kind> kinds_;
  std::string bytes_;
  std::vector<std::string> texts_;  // By key.
};

}  // namespace dquob::aggregate

#endif  // DQUOB_QUERY_AGGREGATE_KEY_H_
