#ifndef DQUOB_PARAMETER_H_
#define DQUOB_PARAMETER_H_

#include <cstdint>
#include <map>
#include <string>
#include <variant>

namespace dquob {

// The value of a `$name` in a query; std::monostate is NULL. It is always a value and never SQL.
// It takes its type from its context, so the text "42" serves beside a number or a string.
using Parameter = std::variant<std::monostate, bool, int64_t, uint64_t, double, std::string>;

// By name, without the `$`.
using Parameters = std::map<std::string, Parameter>;

}  // namespace dquob

#endif  // DQUOB_PARAMETER_H_
