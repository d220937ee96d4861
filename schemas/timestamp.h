// Timestamps, as nanoseconds since 1970 in UTC, to and from ISO 8601 text.
#ifndef DQUOB_SCHEMAS_TIMESTAMP_H_
#define DQUOB_SCHEMAS_TIMESTAMP_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace dquob {

// In a vector of timestamps, an element that is missing. It is NumPy's NaT.
inline constexpr int64_t kNotATime = INT64_MIN;

inline bool IsMidnight(int64_t nanoseconds) { return nanoseconds % 86'400'000'000'000 == 0; }

// Reads `YYYY-MM-DD` or `YYYY/MM/DD`; then, optionally, `T` or a space and `HH:MM[:SS[.fraction]]`;
// then, optionally, `Z`, `UTC`, `+HH`, `+HHMM` or `+HH:MM`. With no zone the time is UTC. Month,
// day and hour may have one digit. Gives nothing for any other text, for a date that does not
// exist, and for what int64 nanoseconds cannot hold exactly: a finer fraction, or a time outside
// 1677-09-21 to 2262-04-11.
std::optional<int64_t> ParseTimestamp(std::string_view text);

// Reads the eight digits `YYYYMMDD`.
std::optional<int64_t> ParseCompactDate(std::string_view text);

// What a count of nanoseconds more likely means, if as seconds, milliseconds or microseconds since
// 1970 it falls in the years 1990 to 2100.
struct EpochReading {
  std::string_view unit;
  int64_t nanoseconds = 0;  // To the second.
};
std::optional<EpochReading> ReadAsCoarserUnit(int64_t count);

// Writes `2013-01-01T10:00:00Z`, with any fraction but no trailing zeros.
void AppendTimestamp(int64_t nanoseconds, std::string& out);
std::string FormatTimestamp(int64_t nanoseconds);

}  // namespace dquob

#endif  // DQUOB_SCHEMAS_TIMESTAMP_H_
