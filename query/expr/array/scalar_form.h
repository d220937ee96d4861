// An operator or function of scalars, bound for one element of its arrays.
//
// It lends an elementwise operation the scalar's rules for types and errors, and computes what no
// block kernel does.
#ifndef DQUOB_QUERY_EXPR_ARRAY_SCALAR_FORM_H_
#define DQUOB_QUERY_EXPR_ARRAY_SCALAR_FORM_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "query/expr/coercion.h"
#include "query/expr/kernel.h"
#include "query/expr/tree.h"

namespace dquob::expr {

class ScalarForm {
 public:
  using Binding = std::function<Bound(Nodes scalars)>;

  // Calls `bind` with an element in place of each sequence among `arguments`. If `counts_bools`,
  // an element that is a bool passes for 0 or 1.
  static absl::StatusOr<ScalarForm> Bind(const Context& context, const Nodes& arguments,
                                         std::string_view who, const Binding& bind,
                                         bool counts_bools = false);

  // The arrays, and the scalars as they were adapted, from left to right.
  const Nodes& operands() const { return operands_; }
  const ValueType& type() const { return tree_->type; }
  // Tells apart two forms that compute differently from the same operands.
  std::string Signature() const;
  // The number of kernels that one element takes.
  size_t length() const { return steps_.size(); }

  // What its last kernel counts as, in Facts::nodes.
  uint64_t weight() const { return tree_->own_facts.nodes; }

  // Runs a form, which must outlive it.
  class Runner {
   public:
    explicit Runner(const ScalarForm& form);

    Value& operand(size_t i) { return registers_[form_.operand_registers_[i]]; }
    Value Run(Frame& frame);

   private:
    const ScalarForm& form_;
    std::vector<Value> registers_;
    std::vector<std::vector<const Value*>> arguments_;  // For each step.
    std::vector<std::shared_ptr<void>> states_;
  };

 private:
  struct Step {
    const Node* node = nullptr;
    std::vector<size_t> arguments;  // Registers.
    size_t result = 0;
  };

  // Gives the register that will hold `node`. Clears `plain` if it takes more than kernels.
  size_t Add(const NodePtr& node, const Nodes& arrays, bool& plain);

  NodePtr tree_;
  Nodes operands_;
  std::vector<size_t> operand_registers_;
  std::vector<Step> steps_;
  size_t registers_ = 0;  // The last holds the result.
};

}  // namespace dquob::expr

#endif  // DQUOB_QUERY_EXPR_ARRAY_SCALAR_FORM_H_
