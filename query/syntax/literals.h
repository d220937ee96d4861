// Numbers and durations, as they are written.
#ifndef DQUOB_QUERY_SYNTAX_LITERALS_H_
#define DQUOB_QUERY_SYNTAX_LITERALS_H_

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "query/syntax/ast.h"

namespace dquob {

// The kInteger, kReal or kDuration, with no span, that a number token spells.
absl::StatusOr<ast::Expr> ReadNumber(std::string_view token);

// Whether `word` can follow INTERVAL 'n', if only to be refused by UnitNanoseconds.
bool IsUnit(std::string_view word);

// The length of a unit such as "ms", "second" or "HOURS".
absl::StatusOr<int64_t> UnitNanoseconds(std::string_view unit);

// Refuses the text of a duration if it has months or years, or an M that may be meant for months.
absl::Status CheckUnits(std::string_view text);

// The nanoseconds in "20 ms", "-1.5 hours", "1 day 6 hours" or "18:30:00". Exact, or an error.
absl::StatusOr<int64_t> ReadInterval(std::string_view text);

// In the largest unit that divides it: "90m".
std::string PrintDuration(int64_t nanoseconds);

}  // namespace dquob

#endif  // DQUOB_QUERY_SYNTAX_LITERALS_H_
