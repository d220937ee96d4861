// Bound expressions: every name resolved, every type known, every parameter a constant.
#ifndef DQUOB_QUERY_EXPR_TREE_H_
#define DQUOB_QUERY_EXPR_TREE_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "query/expr/type.h"
#include "query/expr/value.h"
#include "query/syntax/source.h"

namespace dquob::expr {

struct Call;
struct Node;

// Nodes are immutable, so trees share them, between threads too.
using NodePtr = std::shared_ptr<const Node>;
using Nodes = std::vector<NodePtr>;

// Computes a node from the values of its children; see kernel.h.
using Kernel = Value (*)(const Call& call);

// What a node is. Each comment lists its children.
enum class Op : uint8_t {
  // The program runs these itself.
  kConstant,
  kInput,     // The root table of input `index`.
  kAnd,       // (term, ...)
  kOr,        // (term, ...)
  kNot,       // (term)
  kIsNull,    // (value)
  kIsTrue,    // (term): FALSE if it is NULL.
  kCase,      // (when, then, ..., else)
  kCoalesce,  // (value, ...)
  kLet,       // (value, body): computes `value` once, for each kLocal in `body` with its `index`.
  kLocal,

  // These have a kernel.
  kTime,      // `_time` of input `index`.
  kStep,      // `_step`
  kSequence,  // `_seq`
  kSource,    // `_source`
  kSupplied,  // Row::supplied[index].
  kField,     // (table or struct): its `field`.
  kMember,    // (union): its member called `name`, which has the tag `index`.
  kElement,   // (vector, position)
  kCompare,   // (left, right), by `comparison`.
  kIn,        // (value, constant, ...). Only the first is passed to the kernel.
  kAdd,       // (left, right)
  kSubtract,  // (left, right)
  kModulo,    // (left, right)
  kNegate,    // (value)
  kCall,      // (argument, ...): any other operator or function, called `name`.

  // These are of Kind::kOpen.
  kParameter,
  kAnyMember,  // (alternative, ...): at most one of them is not NULL.
};

enum class Comparison : uint8_t {
  kEqual,
  kNotEqual,
  kLess,
  kLessEqual,
  kGreater,
  kGreaterEqual,
};

// What is true where `c` is false.
Comparison Negated(Comparison c);
// What says the same with its operands swapped.
Comparison Mirrored(Comparison c);

// What is known about a node together with everything below it.
struct Facts {
  uint64_t inputs = 0;  // Bit i is set if it reads input i.
  uint64_t cost = 0;    // An estimate, in which reading or comparing a number is 1.
  uint64_t nodes = 1;
  bool inline_safe = true;  // Whether it keeps the promises of Predicate.
  bool pure = true;         // Whether it may be reordered, repeated or left out.
  bool calls_user = false;
  bool reads_time = false;
  bool reads_supplied = false;
};

struct Node {
  Kind kind() const { return type.kind; }

  Op op = Op::kConstant;
  ValueType type;
  Nodes children;
  Span span;
  // Set it for the node alone; Make adds in the children.
  Facts facts;
  Facts own_facts;       // What Make was given.
  bool nullable = true;  // False only if it is never NULL.

  Value constant;
  bool literal = false;     // A constant that was written as one, and so adapts to its context.
  bool lacks_unit = false;  // A parameter's value that was given as a plain number.
  size_t index = 0;
  const Field* field = nullptr;  // In the schema of the child's type.
  Comparison comparison = Comparison::kEqual;
  std::string name;  // For a constant, that of the parameter that it came from.

  Kernel kernel = nullptr;
  bool strict = true;  // A NULL child makes it NULL, and the kernel is not called.
  // What the kernel only reads, such as a set or pattern; or the bytes of a constant.
  std::shared_ptr<const void> data;
  // If set, makes what the kernel changes. Each compiled program has its own.
  std::function<std::shared_ptr<void>()> make_state;
};

// Completes the facts of `node`.
NodePtr Make(Node node);
// `node` with other children, of the same types.
NodePtr WithChildren(const Node& node, Nodes children);
// `node` as another type whose values are held alike, such as a timestamp as an integer.
NodePtr WithType(const NodePtr& node, const ValueType& type);

// `value` must be NULL or comparable. Text is copied.
NodePtr MakeConstant(const ValueType& type, Value value, Span span = {});
// A value that an operator computes, such as an aggregate or `window_start`, and puts in
// Row::supplied[index].
NodePtr MakeSupplied(size_t index, const ValueType& type, Span span = {});
// kAnd, kOr, kNot, kIsNull or kIsTrue. An AND or OR of one term is that term; of none, a constant.
NodePtr MakeLogic(Op op, Nodes children, Span span = {});

// Whether both are pure and compute the same in the same way.
bool Same(const Node& a, const Node& b);

// Whether its value could change when the record's vectors are set, with the tables that hold them.
bool DependsOnVectors(const Node& node);

// "pos.x" or "tags[0]", with no alias, if `node` is just such a path; otherwise empty. This is how
// ChannelType spells `time_field` and `step_field`.
std::string PathOf(const Node& node);

}  // namespace dquob::expr

#endif  // DQUOB_QUERY_EXPR_TREE_H_
