// What a kernel is given. A kernel is the function that computes one node from its children.
#ifndef DQUOB_QUERY_EXPR_KERNEL_H_
#define DQUOB_QUERY_EXPR_KERNEL_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "query/expr/array/arena.h"
#include "query/expr/event_budget.h"
#include "query/expr/tree.h"
#include "query/expr/value.h"

namespace dquob::expr {

// The state of one evaluation. Its memory is reused by the next.
class Frame {
 public:
  // It draws on the thread's EventBudget.
  Frame() = default;
  // Each evaluation has these limits to itself. They must outlive the frame.
  explicit Frame(const Limits& limits) : own_limits_(&limits) {}

  // Forgets the last evaluation: its error, and the text that it made.
  void Start(const Row& row) {
    row_ = &row;
    steps_ = 0;
    if ((bytes_ | array_bytes()) != 0 || !error_.ok()) Reset();
  }
  const Row& row() const { return *row_; }

  // Ends the evaluation once the kernel returns. Gives NULL, for the kernel to return.
  Value Fail(absl::Status error);
  const absl::Status& error() const { return error_; }

  // Counts work that is about to be done. Past the limit it fails, and gives false.
  bool Spend(uint64_t steps) {
    EventBudget* budget = own_limits_ == nullptr ? EventBudget::Current() : nullptr;
    return (budget != nullptr ? budget->Spend(steps) : (steps_ += steps) <= limits().work) ||
           FailForWork();
  }

  // Whether `bytes` more of text may be made. If not, it fails.
  bool HasRoom(uint64_t bytes);
  // An empty string in which to build text.
  std::string& Scratch() {
    scratch_.clear();
    return scratch_;
  }
  // A copy of `text` that lasts until the next Start. NULL if there is no room.
  Value Keep(std::string_view text);

  // Room for an array, as Arena gives it, until the next Start. Past the limit it fails, and gives
  // null.
  uint8_t* Allocate(size_t count, size_t element_size);
  // Lets a later Allocate of this evaluation reuse what one gave, which nothing reads any more.
  void Release(const uint8_t* room, size_t bytes) { arena_.Release(room, bytes); }

  // What this evaluation has used of each limit.
  struct Usage {
    uint64_t steps = 0;
    uint64_t array_bytes = 0;
    uint64_t text_bytes = 0;
  };
  Usage usage() const;
  // Counts what another node used to compute a part of it. Past a limit it fails, and gives false.
  bool Charge(const Usage& usage);

 private:
  struct Block {
    std::unique_ptr<char[]> memory;
    size_t size = 0;
  };

  const Limits& limits() const {
    return own_limits_ != nullptr ? *own_limits_ : EventBudget::CurrentLimits();
  }
  uint64_t array_bytes() const { return arena_.used() + charged_array_bytes_; }
  void Reset();
  void FailForArrays();
  bool FailForWork();

  const Limits* own_limits_ = nullptr;
  const Row* row_ = nullptr;
  absl::Status error_;
  uint64_t steps_ = 0;
  uint64_t bytes_ = 0;
  uint64_t charged_array_bytes_ = 0;
  std::string scratch_;
  std::vector<Block> blocks_;  // Each at least twice the one before.
  size_t used_ = 0;            // Of the last block.
  Arena arena_;
};

struct Call {
  const Value& operator[](size_t i) const { return *arguments[i]; }
  Kind kind(size_t i) const { return node->children[i]->kind(); }
  template <typename T>
  const T& data() const {
    return *static_cast<const T*>(node->data.get());
  }

  // A kernel must not go by its node's `type`, which WithType may have changed.
  const Node* node = nullptr;
  Frame* frame = nullptr;
  const Value* const* arguments = nullptr;
  size_t size = 0;
  void* state = nullptr;  // From Node::make_state.
};

// How many of the children of `node` are passed to its kernel.
inline size_t ArgumentCount(const Node& node) {
  return node.op == Op::kIn ? 1 : node.children.size();
}

// Runs the kernel, unless the node is strict and an argument is NULL.
inline Value Invoke(const Call& call) {
  if (call.node->strict) {
    for (size_t i = 0; i < call.size; ++i) {
      if (call[i].null()) return {};
    }
  }
  return call.node->kernel(call);
}

// The own facts of a kernel that makes text, or whose time grows with its arguments.
constexpr Facts Heavy(uint64_t cost) { return {.cost = cost, .inline_safe = false}; }

// A strict kCall.
NodePtr MakeCall(std::string_view name, Kind result, Kernel kernel, Nodes arguments, Span span,
                 Facts facts = {.cost = 1});

}  // namespace dquob::expr

#endif  // DQUOB_QUERY_EXPR_KERNEL_H_
