// The values of options. An error says what was expected; Read adds the option's name to it.
#ifndef DQUOB_CLI_OPTIONS_VALUES_H_
#define DQUOB_CLI_OPTIONS_VALUES_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "base/status.h"
#include "cli/options/command.h"

namespace dquob::cli {

// `500ms`, `1.5s`, `1h30m`, `90d` or `0`.
absl::StatusOr<absl::Duration> ParseDuration(std::string_view text);
// A duration, or `inf`.
absl::StatusOr<absl::Duration> ParseTimeout(std::string_view text);
// At least one byte: `4096`, `64MiB` or `64M`; `1.5GB` counts in thousands.
absl::StatusOr<size_t> ParseSize(std::string_view text);
// From 0 to 2^63 - 1.
absl::StatusOr<uint64_t> ParseCount(std::string_view text);
// A whole number from 1.
absl::StatusOr<uint32_t> ParseFew(std::string_view text);
// A finite number above 0.
absl::StatusOr<double> ParsePositive(std::string_view text);

// Splits `NAME=VALUE` at its first `=`. Nothing if there is no name before one.
std::optional<std::pair<std::string, std::string>> SplitNamed(std::string_view text);

// Refuses a command line that has both options.
absl::Status CheckExclusive(const Arguments& arguments, std::string_view one,
                            std::string_view other);

// If `option` was given, parses it into `target`.
template <typename Value, typename Target>
absl::Status Read(const Arguments& arguments, std::string_view option,
                  absl::StatusOr<Value> (*parse)(std::string_view), Target& target) {
  const std::optional<std::string> text = arguments.One(option);
  if (!text) return absl::OkStatus();
  const absl::StatusOr<Value> value = parse(*text);
  if (value.ok()) target = *value;
  return Prefixed(option, value.status());
}

template <typename Value>
struct Choice {
  std::string_view word;
  Value value;
};

// If `option` was given, stores the value of the choice that it names in `target`.
template <typename Value, size_t kCount>
absl::Status Read(const Arguments& arguments, std::string_view option,
                  const Choice<Value> (&choices)[kCount], Value& target) {
  const std::optional<std::string> text = arguments.One(option);
  if (!text) return absl::OkStatus();
  std::string words;
  for (const Choice<Value>& choice : choices) {
    if (choice.word == *text) {
      target = choice.value;
      return absl::OkStatus();
    }
    words += Cat(words.empty() ? "" : "|", choice.word);
  }
  return Invalid(option, ": expected ", words, ", not '", *text, "'");
}

}  // namespace dquob::cli

#endif  // DQUOB_CLI_OPTIONS_VALUES_H_
