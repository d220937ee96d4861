// The GIL, signals, errors and the interpreter's exit.
//
// Any thread of a node may need the GIL, to run a Python function. So nothing that can wait for a
// node, destructors included, is ever called with the GIL held.
#ifndef DQUOB_PYTHON_NATIVE_INTERPRETER_H_
#define DQUOB_PYTHON_NATIVE_INTERPRETER_H_

#include <algorithm>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "base/clock.h"
#include "pybind11/pybind11.h"

namespace dquob::python {

namespace py = pybind11;

// Takes over the new reference that a call of the C API gave, or throws its error.
py::object Steal(PyObject* result);

// Bytes that are not UTF-8 become lone surrogates, and those become the same bytes again.
py::object ToStr(std::string_view text);
std::string FromStr(py::handle text);
// From a str, bytes or os.PathLike.
std::string FromPath(py::handle path);

// Throws the `dquob.Error` for `status`.
[[noreturn]] void Raise(const absl::Status& status);

inline void OrRaise(const absl::Status& status) {
  if (!status.ok()) Raise(status);
}

template <typename T>
T OrRaise(absl::StatusOr<T> result) {
  OrRaise(result.status());
  return *std::move(result);
}

// Releases the GIL for as long as it lives. If the interpreter has exited meanwhile, its
// destructor never returns.
class Unlocked {
 public:
  Unlocked();
  Unlocked(const Unlocked&) = delete;
  Unlocked& operator=(const Unlocked&) = delete;
  ~Unlocked();

 private:
  PyThreadState* state_;
};

// Runs signal handlers. Throws what they raise, or the KeyboardInterrupt or SystemExit that a
// callback met on this thread.
void CheckInterrupt();

// For a wait without the GIL that cannot be sliced: runs signal handlers now and then. False if one
// raised, which the next CheckInterrupt then does.
bool KeepsWaiting();

inline constexpr absl::Duration kSignalInterval = absl::Milliseconds(50);

// For a call that may be repeated after DeadlineExceeded: gives `attempt` short timeouts, without
// the GIL, and heeds signals in between. The caller must CheckInterrupt when it has kept the
// result.
template <typename Attempt>
absl::Status InSlices(absl::Duration timeout, Attempt attempt) {
  const Instant deadline = DeadlineAfter(timeout);
  for (absl::Duration left = timeout;;) {
    absl::Status status;
    {
      const Unlocked unlocked;
      status = attempt(std::min(left, kSignalInterval));
    }
    if (!absl::IsDeadlineExceeded(status)) return status;
    CheckInterrupt();
    left = TimeLeft(deadline);
    if (left <= absl::ZeroDuration()) return status;
  }
}

// Runs `work` on a thread of its own, and waits without the GIL. If a signal handler raises, so
// does this, and `work` is left to finish: so it must own all that it uses, and no Python object.
void RunAside(std::function<void()> work);

// The value that `call` gives in a StatusOr, by way of RunAside. An error is raised.
template <typename Call>
auto AwaitAside(Call call) {
  const auto result = std::make_shared<std::optional<decltype(call())>>();
  RunAside([call = std::move(call), result] { result->emplace(call()); });
  return OrRaise(std::move(**result));
}

// Runs `work` with the GIL, from any thread, as a callback of `node`. What it throws becomes the
// error. Cancelled if the interpreter is exiting.
absl::Status CallPython(const void* node, const std::function<void()>& work);

// Throws if this thread may not wait for `node`, as it is running one of the node's callbacks.
void RefuseInCallback(const void* node);

// A reference that may be dropped on any thread, at any time.
std::shared_ptr<const py::object> ShareObject(py::object object);

// From here on, an error on any other thread is a SystemExit, which ends that thread quietly.
void BeginExit();
// Waits for the callbacks that are running, and allows no more.
void EndCallbacks();

// Counts the forks that lie between the first process and this one.
int ForkGeneration();

}  // namespace dquob::python

#endif  // DQUOB_PYTHON_NATIVE_INTERPRETER_H_
