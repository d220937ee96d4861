// Giving types to what takes them from its context.
//
// That is NULL, a literal, a parameter, and a field that several members of a union have with
// different types. The last two are of Kind::kOpen until one of these calls settles them.
#ifndef DQUOB_QUERY_EXPR_COERCION_H_
#define DQUOB_QUERY_EXPR_COERCION_H_

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "dquob/parameter.h"
#include "query/expr/tree.h"
#include "query/syntax/source.h"

namespace dquob::expr {

using Bound = absl::StatusOr<NodePtr>;

// Where an expression stands.
struct Context {
  const Source* source = nullptr;
  // Whether no column's type depends on the type here, as inside a comparison. Only then may a
  // parameter beside an integer have a fraction.
  bool free = false;

  Context Freed() const { return {source, true}; }

  template <typename... Pieces>
  absl::Status Error(Span span, const Pieces&... pieces) const {
    return source->Error(span, pieces...);
  }
};

// `spelling` is that of a number, which may have to be read again as a float.
NodePtr MakeLiteral(Kind kind, Value value, Span span, std::string_view spelling = {});
NodePtr MakeParameter(std::string name, const Parameter& value, Span span);
// At most one of `alternatives` is not NULL. It is open only if their types differ.
NodePtr MakeAnyMember(Nodes alternatives, Span span);

// `apply(node)`; or for a kAnyMember, the same of each alternative for which that is no error.
Bound ForEachMember(const NodePtr& node, const std::function<Bound(const NodePtr&)>& apply);

// `node` with the type that it has when nothing is asked of it.
Bound Settle(const Context& context, const NodePtr& node);

// `node` as it is read beside a value of type `other`. One that does not adapt is unchanged, so the
// caller must still check the result's type.
Bound Beside(const Context& context, const NodePtr& node, const ValueType& other);
// Reads each of two operands beside the other.
absl::Status Adapt(const Context& context, NodePtr& left, NodePtr& right);

// How far `node` is from `wanted`, for choosing among overloads; nothing if Expect would refuse its
// type.
std::optional<int> Distance(const NodePtr& node, Kind wanted);
// `node` converted to `wanted`, if that needs no CAST. The error begins with `who`.
Bound Expect(const Context& context, const NodePtr& node, Kind wanted, std::string_view who);
// A duration that sizes a window or bound. A field may count nanoseconds, but a number that the
// query gives needs a unit, unless it is 0. `takes_steps` says that STEPS could follow it.
Bound ExpectLength(const Context& context, const NodePtr& node, std::string_view who,
                   bool takes_steps);
// Any comparable value, as text.
Bound ExpectPrintable(const Context& context, const NodePtr& node, std::string_view who);

// Converts `nodes` to the one type that can hold them all, and gives that.
absl::StatusOr<ValueType> Unify(const Context& context, Nodes& nodes, std::string_view who);

// Whether Unify makes NULL of some values of `node`, which do not fit the `common` type.
bool MayNotFit(const Node& node, const ValueType& common);

// Whether `node` is an integer that leaves an unsigned result unsigned.
bool CountsAsUnsigned(const Node& node);

}  // namespace dquob::expr

#endif  // DQUOB_QUERY_EXPR_COERCION_H_
