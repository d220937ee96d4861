// The names and ranges of the members of Limits, and the words in which they refuse.
#ifndef DQUOB_SCHEMAS_LIMIT_TABLE_H_
#define DQUOB_SCHEMAS_LIMIT_TABLE_H_

#include <cstdint>
#include <span>
#include <string_view>

#include "absl/status/status.h"
#include "dquob/limits.h"

namespace dquob {

class Schema;

using Limit = uint64_t Limits::*;

struct LimitEntry {
  std::string_view name;
  Limit member;
  bool in_bytes = false;
  uint64_t most = UINT64_MAX;  // What a format or the stack allows.
};

std::span<const LimitEntry> LimitTable();

// Every limit at its most, for input that has already been held to a node's own.
const Limits& WidestLimits();

// Refuses a setting that is out of its range.
absl::Status CheckLimits(const Limits& limits);

// ResourceExhausted: says `problem`, names the limit and its value, and says how to raise it.
absl::Status PastLimit(const Limits& limits, Limit limit, std::string_view problem);

absl::Status EventTooLarge(const Limits& limits, uint64_t bytes);
absl::Status CheckSchemaLimits(const Limits& limits, const Schema& schema);

}  // namespace dquob

#endif  // DQUOB_SCHEMAS_LIMIT_TABLE_H_
