// The examples treat every error alike: they print it and exit.
#ifndef DQUOB_EXAMPLES_OR_EXIT_H_
#define DQUOB_EXAMPLES_OR_EXIT_H_

#include <cstdlib>
#include <iostream>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

inline void OrExit(const absl::Status& status) {
  if (status.ok()) return;
  std::cerr << status << '\n';
  std::_Exit(1);
}

template <typename T>
T OrExit(absl::StatusOr<T> result) {
  OrExit(result.status());
  return *std::move(result);
}

#endif  // DQUOB_EXAMPLES_OR_EXIT_H_
