#ifndef DQUOB_QUERY_JOIN_KEY_H_
#define DQUOB_QUERY_JOIN_KEY_H_

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "query/expr/compiled.h"
#include "query/expr/tree.h"

namespace dquob::join {

// Computes a key as bytes, which are equal just if the values are, whatever their numeric types.
class KeyReader {
 public:
  // What NULL and NaN are equal to: nothing, as with `=`, or themselves, as in a group.
  enum class Unknown : uint8_t { kMatchesNothing, kMatchesItself };

  KeyReader(const expr::Nodes& values, Unknown unknown);

  // Valid until the next call. Nothing if the row can match nothing, or if error() says why.
  std::optional<std::string_view> Read(const expr::Row& row);

  const absl::Status& error() const { return values_.error(); }

 private:
  std::vector<expr::Kind> kinds_;
  expr::Values values_;
  Unknown unknown_;
  std::vector<char> bytes_;
};

}  // namespace dquob::join

#endif  // DQUOB_QUERY_JOIN_KEY_H_
