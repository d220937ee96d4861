// Values to and from text, as CAST and parameters spell them.
#ifndef DQUOB_QUERY_EXPR_SPELLING_H_
#define DQUOB_QUERY_EXPR_SPELLING_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "query/expr/type.h"
#include "query/expr/value.h"
#include "schemas/model.h"

namespace dquob::expr {

struct Number {
  Kind kind;  // kInt if that holds it, else kUint if that does, else kDouble.
  Value value;
};

// These ignore space around the text, and give nothing if it is not what they read.
std::optional<Number> ParseNumber(std::string_view text);
// The nearest float. Going by way of a double would round twice.
std::optional<float> ParseFloat(std::string_view text);
std::optional<bool> ParseBool(std::string_view text);
std::optional<int64_t> ParseTime(std::string_view text);
// "20ms", "1.5 hours" or "1h 30m", in nanoseconds.
std::optional<int64_t> ParseDuration(std::string_view text);
// A value's name. For bit flags, any number of them, between spaces or `|`.
std::optional<int64_t> ParseEnum(const Enum& type, std::string_view text);

// `value` is comparable and not NULL.
void AppendValue(const ValueType& type, const Value& value, std::string& out);

}  // namespace dquob::expr

#endif  // DQUOB_QUERY_EXPR_SPELLING_H_
