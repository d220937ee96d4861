// Looking names up as people type them.
#ifndef DQUOB_BASE_NAMES_H_
#define DQUOB_BASE_NAMES_H_

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace dquob {

// The position of `name` among `known`: an exact match, or else the only one that differs in case.
std::optional<size_t> FindName(std::string_view name, std::span<const std::string> known);

// An order in which names are equal if they differ only in case. The result is as for strcmp.
int CompareLetters(std::string_view a, std::string_view b);

// "; did you mean 'x'?" for the closest of `known`, or "" if none is close.
std::string Suggestion(std::string_view name, std::span<const std::string> known);

}  // namespace dquob

#endif  // DQUOB_BASE_NAMES_H_
