#ifndef DQUOB_QUERY_SCRIPT_H_
#define DQUOB_QUERY_SCRIPT_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "query/syntax/source.h"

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
  // What a statement says of itself, before any channel is known.
  struct Statement {
    // A channel or rule that it names.
    struct Reference {
      std::string name;
      Span span;
      std::optional<size_t> statement;  // The one of this text that defines it, if any does.
    };

    std::string name;  // Empty for a bare SELECT.
    bool replace = false;
    bool disabled = false;
    Span span;
    Span name_span;
    std::vector<Reference> reads;
    std::vector<Reference> switches;
    std::vector<Reference> actions;       // Those of FUNC.
    std::vector<std::string> calls;       // Its functions and actions, in lower case, each once.
    std::vector<std::string> parameters;  // Each once.
  };

  // `origin` names the text in errors, here and when it is compiled: a file name, or "query".
  static absl::StatusOr<Script> Parse(std::string_view text, std::string_view origin,
                                      const Limits& limits);
  // With the widest limits, for text that has been held to a node's own, or was made from such.
  static absl::StatusOr<Script> Parse(std::string_view text, std::string_view origin);

  // Text that parses to the same statements, and is equal for scripts that differ only in layout,
  // comments and the case of keywords.
  std::string Canonical() const;

  // That of one statement.
  std::string Canonical(size_t statement) const;
  // The same, as if it were an enabled rule with no name.
  std::string Definition(size_t statement) const;
  // A script of one bare SELECT, as a rule.
  Script AsRule(std::string_view name, bool disabled) const;

  const std::vector<Statement>& statements() const { return *statements_; }
  // The text as it was typed, into which spans point.
  const Source& source() const;

  // The channels that it reads and does not define, as spelt, each once.
  std::vector<std::string> Sources() const;
  // Those that it reads through a [LATEST] window, directly or by way of subqueries and its own
  // views.
  std::vector<std::string> StandingSources() const;
  // The `$names` that it uses, each once.
  std::vector<std::string> ParameterNames() const;
  // Those of all its statements.
  std::vector<std::string> Calls() const;

  // Whether it does no more than pick rows and columns of one channel, with no function.
  bool OnlyPicks() const;
  // If it is just `SELECT * FROM channel`, its WHERE, which may be empty.
  std::optional<std::string> SelectAllCondition() const;

  // For query/ alone.
  const ast::Script& tree() const { return *tree_; }

 private:
  static Script Of(std::shared_ptr<const ast::Script> tree);

  std::shared_ptr<const ast::Script> tree_;
  std::shared_ptr<const std::vector<Statement>> statements_;
};

// Canonical text as the stored formats hash and compare it. They spell a DATE literal TIMESTAMP.
std::string StoredSpelling(std::string_view canonical);

// `name` as a query must spell it: quoted only if it has to be.
std::string QuoteName(std::string_view name);

}  // namespace dquob

#endif  // DQUOB_QUERY_SCRIPT_H_
