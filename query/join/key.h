#ifndef DQUOB_QUERY_JOIN_KEY_H_
#define DQUOB_QUERY_JOIN_KEY_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "query/expr/compiled.h"
#include "query/expr/field_filter.h"
#include "query/expr/tree.h"
#include "schemas/access.h"

namespace dquob::join {

// Two are equal just if their values are, whatever their numeric types.
struct Key {
  bool operator==(const Key&) const = default;

  int64_t number = 0;      // The value, if it is one whole number in this range.
  std::string_view bytes;  // Otherwise all the values, encoded.
};

class KeyReader {
 public:
  // What NULL and NaN are equal to: nothing, as with `=`, or themselves, as in a group.
  enum class Unknown : uint8_t { kMatchesNothing, kMatchesItself };

  KeyReader(const expr::Nodes& values, Unknown unknown);

  // Valid until the next call. Nothing if the row can match nothing, or if error() says why.
  std::optional<Key> Read(const expr::Row& row) {
    const uint8_t* record = field_ ? row.inputs[field_->input].record : nullptr;
    const uint8_t* at = record != nullptr ? FieldAt(Follow(record), field_->slot) : nullptr;
    if (at == nullptr) return Compute(row);
    return Key{.number = LoadInteger(field_->type, at + field_->offset)};
  }
  // Likewise, but always encoded.
  std::optional<std::string_view> ReadBytes(const expr::Row& row);

  const absl::Status& error() const { return values_.error(); }

 private:
  std::optional<Key> Compute(const expr::Row& row);
  std::optional<std::string_view> Encode(std::span<const expr::Value> values);

  std::optional<expr::RootScalar> field_;  // If the key is just that, and it fits Key::number.
  std::vector<expr::Kind> kinds_;
  expr::Values values_;
  Unknown unknown_;
  std::vector<char> bytes_;
};

}  // namespace dquob::join

#endif  // DQUOB_QUERY_JOIN_KEY_H_
