#ifndef DQUOB_QUERY_AGGREGATE_SHAPES_H_
#define DQUOB_QUERY_AGGREGATE_SHAPES_H_

#include <cstddef>
#include <functional>
#include <string>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "query/expr/binder.h"
#include "query/expr/scope.h"
#include "query/syntax/ast.h"

namespace dquob::aggregate {

// Numbers expressions, so that two share a number just if they differ only in how they spell the
// same names: `F.Origin` and `origin`. The values of parameters play no part.
class Shapes {
 public:
  // Whether an expression is a value of a whole group, whose parts are then not looked at.
  using OfGroup = std::function<bool(const ast::Expr&)>;

  // `rows` and each expression must outlive it.
  Shapes(const expr::Scope& rows, OfGroup of_group)
      : rows_(rows), binder_(rows), of_group_(std::move(of_group)) {}

  // Fails if a name means nothing.
  absl::StatusOr<size_t> NumberOf(const ast::Expr& syntax);

 private:
  struct Shape {
    size_t number = 0;
    bool of_row = true;  // It holds no value of a group.
  };

  absl::StatusOr<Shape> ShapeOf(const ast::Expr& syntax);
  // What tells `syntax` from others with the same children.
  absl::StatusOr<std::string> LabelOf(const ast::Expr& syntax, bool of_row);

  const expr::Scope& rows_;
  expr::Binder binder_;
  OfGroup of_group_;
  absl::flat_hash_map<const ast::Expr*, Shape> known_;
  absl::flat_hash_map<std::string, size_t> numbers_;
};

}  // namespace dquob::aggregate

#endif  // DQUOB_QUERY_AGGREGATE_SHAPES_H_
