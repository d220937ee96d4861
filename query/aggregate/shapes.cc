#include "query/aggregate/shapes.h"

#include "absl/strings/ascii.h"
#include "base/status.h"
#include "query/expr/annex.h"
#include "query/expr/names.h"
#include "query/syntax/printer.h"

namespace dquob::aggregate {

absl::StatusOr<size_t> Shapes::NumberOf(const ast::Expr& syntax) {
  DQUOB_ASSIGN_OR_RETURN(const Shape shape, ShapeOf(syntax));
  return shape.number;
}

absl::StatusOr<Shapes::Shape> Shapes::ShapeOf(const ast::Expr& syntax) {
  if (const auto found = known_.find(&syntax); found != known_.end()) return found->second;
  Shape shape{.of_row = !of_group_(syntax)};
  std::string spelling;
  if (!shape.of_row) {
    spelling = "group " + Print(syntax);
  } else {
    if (!expr::Qualifier(rows_, syntax)) {
      for (const ast::Expr& child : syntax.children) {
        DQUOB_ASSIGN_OR_RETURN(const Shape part, ShapeOf(child));
        spelling += Cat(part.number, ",");
        shape.of_row &= part.of_row;
      }
    }
    DQUOB_ASSIGN_OR_RETURN(const std::string label, LabelOf(syntax, shape.of_row));
    spelling += ":" + label;
  }
  shape.number = numbers_.try_emplace(std::move(spelling), numbers_.size()).first->second;
  known_.emplace(&syntax, shape);
  return shape;
}

absl::StatusOr<std::string> Shapes::LabelOf(const ast::Expr& syntax, bool of_row) {
  const bool is_name = syntax.kind == ast::Kind::kName || syntax.kind == ast::Kind::kField;
  if (is_name && of_row) {
    DQUOB_ASSIGN_OR_RETURN(const expr::NodePtr value, binder_.Bind(syntax, {rows_.source, true}));
    const expr::Node& node = expr::Uncut(*value);
    const std::string field =
        node.op == expr::Op::kField ? node.field->name : absl::AsciiStrToLower(syntax.text);
    return Cat("name ", node.facts.inputs, " ", static_cast<int>(node.op), " ", field);
  }
  return Cat(static_cast<int>(syntax.kind), syntax.negated ? "!" : " ", syntax.integer, " ",
             syntax.kind == ast::Kind::kCall ? absl::AsciiStrToLower(syntax.text) : syntax.text);
}

}  // namespace dquob::aggregate
