#ifndef DQUOB_QUERY_SCRIPT_H_
#define DQUOB_QUERY_SCRIPT_H_

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace dquob {

struct Limits;

namespace ast {
struct Script;
}

// The version of the language, which travels with every query.
inline constexpr uint32_t kLanguageVersion = 1;

// Parsed query text: one or more statements. Immutable and cheap to copy.
class Script {
 public:
  // `origin` names the text in errors, here and when it is compiled: a file name, or "query".
  static absl::StatusOr<Script> Parse(std::string_view text, std::string_view origin,
                                      const Limits& limits);
  // With the widest limits, for text that has been held to a node's own, or was made from such.
  static absl::StatusOr<Script> Parse(std::string_view text, std::string_view origin);

  // Text that parses to the same statements, and is equal for scripts that differ only in layout,
  // comments and the case of keywords.
  std::string Canonical() const;

  // The channels that it reads and does not define, as spelt, each once.
  std::vector<std::string> Sources() const;

  // The `$names` that it uses, each once.
  std::vector<std::string> ParameterNames() const;

  const ast::Script& tree() const { return *tree_; }

 private:
  std::shared_ptr<const ast::Script> tree_;
};

// `name` as a query must spell it: quoted only if it has to be.
std::string QuoteName(std::string_view name);

}  // namespace dquob

#endif  // DQUOB_QUERY_SCRIPT_H_
