#ifndef DQUOB_QUERY_SYNTAX_EXPRESSION_PARSER_H_
#define DQUOB_QUERY_SYNTAX_EXPRESSION_PARSER_H_

#include <string>
#include <string_view>

#include "query/syntax/ast.h"
#include "query/syntax/cursor.h"
#include "query/syntax/grammar.h"

namespace dquob {

// Reads expressions at a cursor, and reports faults to it.
class ExpressionParser {
 public:
  explicit ExpressionParser(Cursor& cursor) : in_(cursor) {}

  ast::Expr Expression();
  // An expression, `*` or `name.*`.
  ast::Expr Column();
  // Passes the word STEPS, if it follows and `size` has no unit of its own.
  bool AcceptSteps(const ast::Expr& size);

 private:
  // Operators, in expression_parser.cc.
  ast::Expr Operators(Precedence loosest);
  ast::Expr Prefixed();
  void Extend(ast::Expr& left, const Infix& infix, bool negated, Span token);
  void AfterIs(ast::Expr& test);
  void CheckTemporal(const ast::Expr& test);
  void CheckPlaces(const ast::Expr& expr, bool star_allowed, bool period_allowed);
  ast::Expr Postfixed();
  ast::Expr Subscript();

  // Operands, in operand_parser.cc.
  ast::Expr Primary();
  ast::Expr Number();
  ast::Expr Word();
  ast::Expr Name();
  ast::Expr Interval();
  ast::Expr Case();
  ast::Expr Call();
  void Extract(ast::Expr& call);
  void Position(ast::Expr& call);
  void Trim(ast::Expr& call);
  void TypeName(ast::Expr& cast);
  void SkipTimeZone();

  // An expression between brackets or keywords, where `:` and `::` do not belong to a slice.
  ast::Expr Enclosed(Precedence loosest = Precedence::kOr);
  // Appends `a, b, ...` to `parent`.
  void List(ast::Expr& parent);
  // A node for the token last passed.
  ast::Expr Leaf(ast::Kind kind, std::string text = "") const;
  // Puts a new node above `operand`, in its place.
  void Wrap(ast::Expr& operand, ast::Kind kind, Span token);
  void Adopt(ast::Expr& parent, ast::Expr child);

  Cursor& in_;
  bool in_subscript_ = false;
};

}  // namespace dquob

#endif  // DQUOB_QUERY_SYNTAX_EXPRESSION_PARSER_H_
