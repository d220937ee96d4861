// Assertions on absl::Status and absl::StatusOr.
#ifndef DQUOB_TESTS_SUPPORT_STATUS_MATCHERS_H_
#define DQUOB_TESTS_SUPPORT_STATUS_MATCHERS_H_

#include <gtest/gtest.h>

#include <cstdlib>
#include <iostream>
#include <string_view>
#include <utility>

#include "absl/status/statusor.h"
#include "base/status.h"

namespace dquob {

inline absl::Status StatusOf(const absl::Status& status) { return status; }

template <typename T>
absl::Status StatusOf(const absl::StatusOr<T>& result) {
  return result.status();
}

// The value, for set-up that a test cannot go on without.
template <typename T>
T Must(absl::StatusOr<T> result) {
  if (!result.ok()) {
    std::cerr << "set-up failed: " << result.status() << "\n";
    std::abort();
  }
  return *std::move(result);
}

// For EXPECT_TRUE: whether `result` is an error with `code`, whose message holds `text`.
template <typename Result>
testing::AssertionResult FailsWith(const Result& result, absl::StatusCode code,
                                   std::string_view text = "") {
  const absl::Status status = StatusOf(result);
  if (status.code() == code && ToStd(status.message()).find(text) != std::string_view::npos) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "the status is " << status;
}

}  // namespace dquob

#define EXPECT_OK(expression) EXPECT_EQ(::dquob::StatusOf(expression), absl::OkStatus())
#define ASSERT_OK(expression) ASSERT_EQ(::dquob::StatusOf(expression), absl::OkStatus())

#endif  // DQUOB_TESTS_SUPPORT_STATUS_MATCHERS_H_
