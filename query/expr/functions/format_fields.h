// The format texts of format() and printf(), read into one form.
#ifndef DQUOB_QUERY_EXPR_FUNCTIONS_FORMAT_FIELDS_H_
#define DQUOB_QUERY_EXPR_FUNCTIONS_FORMAT_FIELDS_H_

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace dquob::expr {

// The most that a width or a precision can be.
inline constexpr size_t kMaxFieldWidth = 100'000;

// How one value is written.
struct FormatField {
  // Whether `type` asks for a number of that sort.
  bool wants_integer() const { return std::string_view("bBcdoxX").find(type) != std::string::npos; }
  bool wants_real() const { return std::string_view("aAeEfFgG").find(type) != std::string::npos; }

  std::string before;  // The text since the last field.
  size_t value = 0;    // Which value, from 0.
  std::string fill = " ";
  char align = 0;  // One of `<>^`; `=`, to fill after the sign; or 0, for the value's usual side.
  char sign = 0;   // What a number that is not negative begins with, if anything.
  char separator = 0;  // What stands between thousands, if anything.
  bool alternate = false;
  bool zeros = false;
  bool as_unsigned = false;  // A negative integer shows its 64 bits.
  size_t width = 0;
  std::optional<size_t> precision;
  char type = 0;  // 0 if the format leaves it to the value.
};

struct FormatText {
  std::vector<FormatField> fields;
  std::string after;
};

// These refuse a format that needs more than `values` values. The error has no position.
absl::StatusOr<FormatText> ParseBraces(std::string_view format, size_t values);
absl::StatusOr<FormatText> ParsePercents(std::string_view format, size_t values);

}  // namespace dquob::expr

#endif  // DQUOB_QUERY_EXPR_FUNCTIONS_FORMAT_FIELDS_H_
