#ifndef DQUOB_QUERY_EXPR_PROGRAM_H_
#define DQUOB_QUERY_EXPR_PROGRAM_H_

#include <algorithm>
#include <cstddef>
#include <deque>
#include <memory>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "query/expr/kernel.h"
#include "query/expr/step.h"
#include "query/expr/tree.h"
#include "query/expr/value.h"

namespace dquob::expr {

// Steps, and the registers that they work on. It points into itself, so it cannot move.
class Program {
 public:
  // Accepts the rows for which `condition` is TRUE.
  explicit Program(const NodePtr& condition);
  // Computes `values` into outputs(), and accepts.
  explicit Program(std::span<const NodePtr> values);
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;

  // Whether it accepts. If it fails, it rejects and sets error().
  bool Run(const Row& row);

  std::span<const Value> outputs() const { return outputs_; }
  const absl::Status& error() const { return frame_.error(); }

  // In order from the first that runs, without the two that end it.
  std::span<const Step> steps() const { return {entry_, std::max(entry_, &steps_.back() - 1)}; }

 private:
  friend class Assembler;

  struct Root {
    size_t input = 0;
    Value* table = nullptr;
  };

  // Gives false if the evaluation has failed.
  bool RunCall(const Step& step);

  const Step* entry_ = nullptr;
  std::vector<Root> roots_;
  Frame frame_;
  std::vector<Value> outputs_;

  // What the steps point to.
  Nodes trees_;
  std::vector<Step> steps_;
  std::deque<Value> registers_;
  std::deque<std::vector<const Value*>> argument_lists_;
  std::vector<std::shared_ptr<void>> states_;
};

}  // namespace dquob::expr

#endif  // DQUOB_QUERY_EXPR_PROGRAM_H_
