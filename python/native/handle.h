#ifndef DQUOB_PYTHON_NATIVE_HANDLE_H_
#define DQUOB_PYTHON_NATIVE_HANDLE_H_

#include <memory>
#include <new>
#include <utility>

#include "python/native/interpreter.h"

namespace dquob::python {

// What a Python object holds of a node, or of something that belongs to one. It is made, used and
// destroyed with the GIL held.
template <typename T>
class Handle {
 public:
  // `node` only tells one node from another.
  Handle(std::shared_ptr<T> held, const void* node) : held_(std::move(held)), node_(node) {}
  Handle(Handle&&) noexcept = default;

  ~Handle() {
    if (held_ == nullptr) return;
    if (generation_ != ForkGeneration()) {
      // Its destructor would wait for threads that only the parent process has.
      static_cast<void>(new (std::nothrow) std::shared_ptr<T>(std::move(held_)));
      return;
    }
    const Unlocked unlocked;
    held_.reset();
  }

  T& get() const {
    if (generation_ != ForkGeneration()) {
      Raise(
          absl::FailedPreconditionError("a node cannot be used in a process forked from its own"));
    }
    return *held_;
  }

  const void* node() const { return node_; }
  // Drop it only without the GIL, or within another Handle.
  const std::shared_ptr<T>& shared() const { return held_; }

  // AwaitAside of `call(get())`.
  template <typename Call>
  auto Await(Call call) const {
    get();
    RefuseInCallback(node_);
    return AwaitAside([held = held_, call = std::move(call)] { return call(*held); });
  }

  // A handle on something else of the same node.
  template <typename Other>
  Handle<Other> Beside(Other other) const {
    return {std::make_shared<Other>(std::move(other)), node_};
  }

 private:
  std::shared_ptr<T> held_;
  const void* node_;
  int generation_ = ForkGeneration();
};

}  // namespace dquob::python

#endif  // DQUOB_PYTHON_NATIVE_HANDLE_H_
