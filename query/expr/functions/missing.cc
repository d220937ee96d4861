#include "query/expr/functions/missing.h"

#include <algorithm>

#include "base/status.h"
#include "query/expr/functions/builtin.h"

namespace dquob::expr {
namespace {

// What these gave would depend on where and when a query ran.
constexpr std::string_view kUnrepeatable[] = {"current_date",
                                              "current_timestamp",
                                              "gen_random_uuid",
                                              "getdate",
                                              "now",
                                              "rand",
                                              "random",
                                              "today",
                                              "uuid"};

// These exist under another name.
constexpr Alias kOtherNames[] = {
    {"array_avg", "array_mean"},
    {"character_length", "length"},
    {"date_format", "strftime"},
    {"from_unixtime", "to_timestamp"},
    {"iif", "if"},
    {"list_avg", "array_mean"},
    {"list_count", "array_count"},
    {"list_max", "array_max"},
    {"list_min", "array_min"},
    {"list_sum", "array_sum"},
    {"nvl", "coalesce"},
    {"stdev", "stddev"},
};

constexpr std::string_view kUnsupported[] = {
    // Window functions.
    "nth_value",
    // Aggregates.
    "bit_and",
    "bit_or",
    "bit_xor",
    "entropy",
    "geomean",
    "histogram",
    "kurtosis",
    "mad",
    "mode",
    "percentile_cont",
    "percentile_disc",
    "product",
    "regr_intercept",
    "regr_slope",
    "sem",
    "skewness",
    "wavg",
    // Numbers.
    "erf",
    "even",
    "factorial",
    "fdiv",
    "fmod",
    "gamma",
    "lgamma",
    "log1p",
    "nextafter",
    "round_even",
    "signbit",
    "width_bucket",
    // Text.
    "bin",
    "bitstring",
    "decode",
    "encode",
    "format",
    "hash",
    "hex",
    "initcap",
    "json_array_length",
    "json_extract",
    "levenshtein",
    "md5",
    "printf",
    "regexp_extract",
    "regexp_full_match",
    "regexp_matches",
    "regexp_replace",
    "sha1",
    "sha256",
    "split",
    "string_split",
    "to_char",
    "translate",
    "typeof",
    "unhex",
    // Times.
    "age",
    "century",
    "date_add",
    "date_sub",
    "dateadd",
    "decade",
    "last_day",
    "make_time",
    "make_timestamptz",
    "timezone",
    "to_date",
    "to_months",
    "to_weeks",
    "to_years",
    "yearweek",
    // Lists and other types.
    "array_aggr",
    "array_append",
    "array_apply",
    "array_cat",
    "array_concat",
    "array_contains",
    "array_has",
    "array_has_all",
    "array_has_any",
    "array_sort",
    "array_value",
    "array_zip",
    "flatten",
    "generate_series",
    "list_contains",
    "make_type",
    "map",
    "map_contains",
    "range",
    "row",
};

}  // namespace

std::optional<std::string> WhyMissing(std::string_view name) {
  if (std::ranges::count(kUnrepeatable, name) != 0) {
    return ", as an answer may not depend on where or when a query runs; use _time, _seq or a "
           "parameter";
  }
  for (const Alias& other : kOtherNames) {
    if (other.name == name) return Cat("; here it is called ", other.meaning, "()");
  }
  if (name == "isnull") return "; write x IS NULL, or coalesce(x, otherwise)";
  if (std::ranges::count(kUnsupported, name) == 0) return std::nullopt;
  return "; SQL has it, but dquob does not support it";
}

}  // namespace dquob::expr
