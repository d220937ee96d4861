#ifndef DQUOB_QUERY_DEFINITIONS_H_
#define DQUOB_QUERY_DEFINITIONS_H_

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "query/syntax/ast.h"

namespace dquob {

// The rules and views that a script defines, by name.
class Definitions {
 public:
  explicit Definitions(const ast::Script& script);

  // The position of the first statement that defines exactly `name`, or else of the only one whose
  // name differs in case.
  std::optional<size_t> Find(std::string_view name) const;

  // As Find, for a channel that statement `reader` reads. `CREATE VIEW Ozone AS SELECT ... FROM
  // ozone` reads another channel, not itself.
  std::optional<size_t> FindSource(std::string_view name, size_t reader) const;

  const std::string& NameAt(size_t position) const { return names_[position]; }

  // `status` of looking for `name` elsewhere. If that is NotFound, it suggests a close name here.
  absl::Status Suggesting(std::string_view name, const absl::Status& status) const;

 private:
  std::vector<std::string> names_;  // By statement; empty for a bare SELECT.
  absl::flat_hash_map<std::string, size_t> exact_;
  // By name in lower case; nothing where several share one.
  absl::flat_hash_map<std::string, std::optional<size_t>> loose_;
};

}  // namespace dquob

#endif  // DQUOB_QUERY_DEFINITIONS_H_
