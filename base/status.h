// Building and passing on errors.
//
// InvalidArgument, NotFound (a channel or rule), AlreadyExists, FailedPrecondition, Unimplemented
// (a function or action that this node lacks) and ResourceExhausted (a limit) blame the request.
// Every other code is a failure while running.
#ifndef DQUOB_BASE_STATUS_H_
#define DQUOB_BASE_STATUS_H_

#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"

namespace dquob {

// Older Abseil has a string_view of its own. These convert either way under any version.
inline absl::string_view ToAbsl(std::string_view text) { return {text.data(), text.size()}; }
inline std::string_view ToStd(absl::string_view text) { return {text.data(), text.size()}; }

template <typename T>
decltype(auto) CatPiece(const T& piece) {
  if constexpr (std::is_same_v<T, std::string_view>) {
    return ToAbsl(piece);
  } else {
    return (piece);
  }
}

// absl::StrCat that also takes std::string_view.
template <typename... Pieces>
std::string Cat(const Pieces&... pieces) {
  return absl::StrCat(CatPiece(pieces)...);
}

template <typename... Pieces>
absl::Status Invalid(const Pieces&... pieces) {
  return absl::InvalidArgumentError(Cat(pieces...));
}

// `status`, with "`place`: " before its message.
inline absl::Status Prefixed(std::string_view place, const absl::Status& status) {
  return status.ok() ? status : absl::Status(status.code(), Cat(place, ": ", status.message()));
}

}  // namespace dquob

#define DQUOB_RETURN_IF_ERROR(expression)                               \
  do {                                                                  \
    if (absl::Status dquob_status = (expression); !dquob_status.ok()) { \
      return dquob_status;                                              \
    }                                                                   \
  } while (false)

#define DQUOB_JOIN_TOKENS_(a, b) a##b
#define DQUOB_JOIN_TOKENS(a, b) DQUOB_JOIN_TOKENS_(a, b)

// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define DQUOB_ASSIGN_OR_RETURN_(result, target, expression) \
  auto result = (expression);                               \
  if (!result.ok()) return std::move(result).status();      \
  target = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)

#define DQUOB_ASSIGN_OR_RETURN(target, expression) \
  DQUOB_ASSIGN_OR_RETURN_(DQUOB_JOIN_TOKENS(dquob_result_, __LINE__), target, expression)

#endif  // DQUOB_BASE_STATUS_H_
