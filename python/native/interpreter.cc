#include "python/native/interpreter.h"

#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <exception>
#include <future>
#include <thread>

namespace dquob::python {
namespace {

std::atomic<int> running_callbacks = 0;
std::atomic<bool> callbacks_ended = false;
std::atomic<bool> exiting = false;
std::atomic<int> fork_generation = 0;

thread_local bool is_exiting_thread = false;
thread_local int unlocked_depth = 0;
thread_local const void* calling_node = nullptr;
thread_local PyObject* pending_interrupt = nullptr;

// Before Python 3.14, a thread that asks for the GIL after the interpreter's exit is unwound, which
// would run destructors without the GIL. This stops it in the first frame.
[[gnu::noinline]] void TakeGilOrHang(PyThreadState* state) {
  struct Trap {
    ~Trap() {
      while (armed) pause();
    }
    volatile bool armed = true;
  } trap;
  PyEval_RestoreThread(state);
  trap.armed = false;
}

// Holds the GIL, unless callbacks have ended.
class Entry {
 public:
  Entry() {
    ++running_callbacks;
    if (!callbacks_ended) state_ = PyGILState_Ensure();
  }
  Entry(const Entry&) = delete;
  Entry& operator=(const Entry&) = delete;
  ~Entry() {
    if (state_) PyGILState_Release(*state_);
    --running_callbacks;
  }

  explicit operator bool() const { return state_.has_value(); }

 private:
  std::optional<PyGILState_STATE> state_;
};

[[noreturn]] void Throw(py::handle exception) {
  PyErr_SetObject(py::type::handle_of(exception).ptr(), exception.ptr());
  throw py::error_already_set();
}

absl::Status StatusOfException(const py::error_already_set& error) {
  if (!error.matches(PyExc_Exception) && unlocked_depth > 0 && pending_interrupt == nullptr) {
    pending_interrupt = error.value().inc_ref().ptr();
  }
  try {
    const py::object trace = error.trace() ? error.trace() : py::none();
    return absl::UnknownError(
        FromStr(py::module_::import("dquob._errors").attr("describe")(error.value(), trace)));
  } catch (const py::error_already_set&) {
    return absl::UnknownError(Py_TYPE(error.value().ptr())->tp_name);
  }
}

}  // namespace

py::object Steal(PyObject* result) {
  if (result == nullptr) throw py::error_already_set();
  return py::reinterpret_steal<py::object>(result);
}

py::object ToStr(std::string_view text) {
  return Steal(PyUnicode_DecodeUTF8(text.empty() ? "" : text.data(),
                                    static_cast<Py_ssize_t>(text.size()), "surrogateescape"));
}

std::string FromStr(py::handle text) {
  Py_ssize_t size = 0;
  if (const char* utf8 = PyUnicode_AsUTF8AndSize(text.ptr(), &size)) {
    return {utf8, static_cast<size_t>(size)};
  }
  PyErr_Clear();
  const py::object bytes = Steal(PyUnicode_AsEncodedString(text.ptr(), "utf-8", "surrogateescape"));
  return {PyBytes_AS_STRING(bytes.ptr()), static_cast<size_t>(PyBytes_GET_SIZE(bytes.ptr()))};
}

std::string FromPath(py::handle path) {
  PyObject* bytes = nullptr;
  if (PyUnicode_FSConverter(path.ptr(), &bytes) == 0) throw py::error_already_set();
  return py::reinterpret_steal<py::bytes>(bytes);
}

void Raise(const absl::Status& status) {
  if (exiting && !is_exiting_thread) Throw(py::handle(PyExc_SystemExit)());
  const std::string_view message(status.message().data(), status.message().size());
  Throw(py::module_::import("dquob._errors")
            .attr("from_status")(static_cast<int>(status.code()), ToStr(message)));
}

Unlocked::Unlocked() : state_(PyEval_SaveThread()) { ++unlocked_depth; }

Unlocked::~Unlocked() {
  --unlocked_depth;
  TakeGilOrHang(state_);
}

void CheckInterrupt() {
  if (pending_interrupt != nullptr) Throw(Steal(std::exchange(pending_interrupt, nullptr)));
  if (PyErr_CheckSignals() != 0) throw py::error_already_set();
}

bool KeepsWaiting() {
  thread_local Instant next_check;
  if (unlocked_depth == 0 || Now() < next_check) return true;
  next_check = DeadlineAfter(kSignalInterval);
  const Entry entry;
  if (!entry) return false;
  if (pending_interrupt == nullptr && PyErr_CheckSignals() != 0) {
    pending_interrupt = py::error_already_set().value().inc_ref().ptr();
  }
  return pending_interrupt == nullptr;
}

void RunAside(std::function<void()> work) {
  std::promise<void> promise;
  std::future<void> done = promise.get_future();
  std::thread([work = std::move(work), promise = std::move(promise)]() mutable {
    try {
      work();
      work = nullptr;
      promise.set_value();
    } catch (const std::exception&) {
      promise.set_exception(std::current_exception());
    }
  }).detach();
  OrRaise(InSlices(absl::InfiniteDuration(), [&](absl::Duration slice) {
    const bool ready = done.wait_for(absl::ToChronoNanoseconds(slice)) == std::future_status::ready;
    return ready ? absl::OkStatus() : absl::DeadlineExceededError("");
  }));
  done.get();
}

absl::Status CallPython(const void* node, const std::function<void()>& work) {
  const Entry entry;
  if (!entry) return absl::CancelledError("the Python interpreter is exiting");
  const void* const outer = std::exchange(calling_node, node);
  absl::Status status;
  try {
    work();
  } catch (const py::error_already_set& error) {
    status = StatusOfException(error);
  } catch (const std::exception& error) {
    status = absl::UnknownError(error.what());
  }
  calling_node = outer;
  return status;
}

void RefuseInCallback(const void* node) {
  if (calling_node != node) return;
  Raise(absl::FailedPreconditionError("a function or action must not wait for its own node"));
}

std::shared_ptr<const py::object> ShareObject(py::object object) {
  return {new py::object(std::move(object)), [](py::object* held) {
            const Entry entry;
            if (!entry) held->release();
            delete held;
          }};
}

void BeginExit() {
  is_exiting_thread = true;
  exiting = true;
}

void EndCallbacks() {
  callbacks_ended = true;
  const Unlocked unlocked;
  while (running_callbacks > 0) std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

int ForkGeneration() {
  [[maybe_unused]] static const int registered = pthread_atfork(nullptr, nullptr, [] {
    ++fork_generation;
    running_callbacks = 0;
  });
  return fork_generation;
}

}  // namespace dquob::python
