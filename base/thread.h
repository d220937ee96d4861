#ifndef DQUOB_BASE_THREAD_H_
#define DQUOB_BASE_THREAD_H_

#include <functional>
#include <thread>

#include "absl/status/statusor.h"

namespace dquob {

// Starts a thread that takes none of the signals meant for the host program. `name` is for
// debuggers, and has at most 15 characters.
absl::StatusOr<std::thread> StartThread(const char* name, std::function<void()> body);

}  // namespace dquob

#endif  // DQUOB_BASE_THREAD_H_
