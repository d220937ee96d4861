// A compiled regular expression, whose searches count against a frame's work.
#ifndef DQUOB_QUERY_EXPR_FUNCTIONS_REGEX_H_
#define DQUOB_QUERY_EXPR_FUNCTIONS_REGEX_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>

#include "absl/status/statusor.h"
#include "query/expr/kernel.h"

namespace re2 {
class RE2;
}

namespace dquob::expr {

inline constexpr size_t kMaxPatternBytes = 16 << 10;
// For a pattern's program, and the automata that searches build from it.
inline constexpr int64_t kMaxPatternMemory = 2 << 20;
// The highest group that can be asked for.
inline constexpr int kLastGroup = 9;

struct RegexOptions {
  // Reads DuckDB's letters, of which a later one overrides an earlier.
  static absl::StatusOr<RegexOptions> Parse(std::string_view letters);

  bool operator==(const RegexOptions& other) const = default;

  bool ignore_case = false;
  bool literal = false;
  bool dot_takes_newline = false;
  bool global = false;
};

// Several threads may search with one at the same time.
class Regex {
 public:
  // The whole match, and then each group. One that took no part is empty.
  using Groups = std::array<std::string_view, kLastGroup + 1>;

  // The error has no position.
  static absl::StatusOr<std::shared_ptr<const Regex>> Compile(std::string_view pattern,
                                                              RegexOptions options);
  // For a pattern that comes from an event; each thread remembers the last few. Null if it is not
  // valid, or the frame's work runs out. The result lasts until the thread's next call.
  static const Regex* Recall(std::string_view pattern, RegexOptions options, Frame& frame);

  Regex(std::unique_ptr<const re2::RE2> program, bool may_rescan);
  ~Regex();

  int group_count() const;
  // Of its program. At worst, each looks at each byte of a text.
  uint64_t instructions() const { return instructions_; }

  // These also give false if the frame's work runs out.
  bool Matches(std::string_view text, bool whole, Frame& frame) const;
  // Finds the first match that starts at or after `start`, and sets `groups` up to `last_group`.
  // The searches of one text start at 0, and then each further on.
  bool Find(std::string_view text, size_t start, int last_group, Groups& groups,
            Frame& frame) const;

 private:
  const std::unique_ptr<const re2::RE2> program_;
  const uint64_t instructions_;
  // Whether a search may read far past the match that it gives, as `a.*b|a` does.
  const bool may_rescan_;
};

}  // namespace dquob::expr

#endif  // DQUOB_QUERY_EXPR_FUNCTIONS_REGEX_H_
