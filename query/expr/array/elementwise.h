// The node that computes each element from those at the same place in its operands, which are
// broadcast. One that is an operand of another becomes a part of it; see chain.h.
#ifndef DQUOB_QUERY_EXPR_ARRAY_ELEMENTWISE_H_
#define DQUOB_QUERY_EXPR_ARRAY_ELEMENTWISE_H_

#include <optional>
#include <string>

#include "query/expr/array/scalar_form.h"
#include "query/expr/array/simd.h"
#include "query/expr/coercion.h"
#include "query/expr/tree.h"

namespace dquob::expr {

// How to compute the elements: by `kernel` where there is one and it has every result, otherwise
// by `form`, and failing that the whole array is NULL.
struct Elementwise {
  ValueType result;  // Of an element.

  BlockKernel kernel = nullptr;
  BaseType lane = BaseType::kNone;  // What `kernel` takes its one or two operands as.
  bool exact = false;               // It is not given a 64-bit integer that `lane` would change.
  bool may_lack_results = false;    // `kernel` may, although it gives reals.
  bool costly = false;              // `kernel` takes one element at a time.
  // In place of a kernel: the first of three operands is a mask, which chooses between the others.
  bool chooses = false;

  // What it does, if integers in a small range need no more than that.
  std::optional<IntegerOp> of_integers;
  bool casts_integers = false;

  std::optional<ScalarForm> form;
  Value if_null;  // What an element is where `form` gives NULL.
  // With a `form`, a missing time among the operands gives `if_null`, or else NaT or NaN if the
  // result can hold that.
};

// Each of `operands` is a scalar or of Kind::kArray, and at least one is an array.
// With a `form`, they are its own. `name` is as for ArrayCall.
NodePtr MakeElementwise(std::string name, Elementwise how, Nodes operands, Span span);

// The same, with an error if their shapes can never agree.
Bound BindElementwise(const Context& context, std::string name, Elementwise how, Nodes operands,
                      Span span);

bool IsElementwise(const Node& node);

// How the elements of an array, or a scalar, are held at run time.
BaseType HeldAs(const Node& operand);

}  // namespace dquob::expr

#endif  // DQUOB_QUERY_EXPR_ARRAY_ELEMENTWISE_H_
