#ifndef DQUOB_QUERY_SYNTAX_EXPRESSION_PARSER_H_
#define DQUOB_QUERY_SYNTAX_EXPRESSION_PARSER_H_

#include <span>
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

  // A value with ASC or DESC, and NULLS FIRST or LAST.
  ast::Expr SortKey();

  struct NamedWindow {
    std::string name;
    ast::Expr over;
  };
  // `(PARTITION BY ...)`, as a kOver of NULL.
  ast::Expr WindowDefinition();
  // Writes out each window that `expr` gives by name. Until then the name is the kOver's `text`.
  void FillWindows(ast::Expr& expr, std::span<const NamedWindow> windows);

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
  ast::Expr Argument();
  void Extract(ast::Expr& call);
  void Position(ast::Expr& call);
  void Trim(ast::Expr& call);
  void TypeName(ast::Expr& cast);
  void SkipTimeZone();

  // What may be added to a call, in window_parser.cc.
  void InsideCall(ast::Expr& call);
  void AfterCall(ast::Expr& call);
  void Over(ast::Expr& over);
  ast::Expr Frame();
  ast::Expr FrameEnd();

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
  size_t copied_bytes_ = 0;  // Of the text of named windows.
};

}  // namespace dquob

#endif  // DQUOB_QUERY_SYNTAX_EXPRESSION_PARSER_H_
