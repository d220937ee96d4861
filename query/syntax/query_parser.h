#ifndef DQUOB_QUERY_SYNTAX_QUERY_PARSER_H_
#define DQUOB_QUERY_SYNTAX_QUERY_PARSER_H_

#include <cstddef>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "query/syntax/ast.h"
#include "query/syntax/cursor.h"
#include "query/syntax/expression_parser.h"

namespace dquob {

// Reads selects at a cursor, and reports faults to it.
class QueryParser {
 public:
  explicit QueryParser(Cursor& cursor) : in_(cursor), expressions_(cursor) {}

  // The query of one statement.
  ast::Query WholeQuery();
  // A name whose parts may be joined by `.` and `:`, with no space: sys.windows, C:1.
  ast::Name QualifiedName(std::string_view what);
  std::vector<ast::Expr> Expressions();

 private:
  // In query_parser.cc.
  ast::Query Query();
  void With(ast::Query& query);
  void Union(std::vector<ast::Select>& selects);
  void Ending(ast::Select& select);
  // The rest of `(query)`, after its bracket.
  std::shared_ptr<const ast::Query> Subquery();
  std::shared_ptr<const ast::Query> Counted(ast::Query query);
  // SELECT * FROM (query)
  ast::Select AllOf(ast::Query query, Span span);
  ast::Select Select();
  ast::Column Column();
  void StarChanges(ast::Column& star);
  ast::Name FieldName();
  std::optional<ast::Name> Alias();
  void NamedWindows(ast::Select& select);
  bool AtNamePart(size_t ahead) const;

  // In input_parser.cc.
  bool AtJoin() const;
  ast::Input Input(bool is_first);
  void JoinWords(ast::Input& input);
  void JoinCondition(ast::Input& input);
  ast::Window Window();

  // In group_parser.cc.
  void GroupBy(ast::Select& select);
  bool AtSession() const;
  ast::GroupWindow GroupWindow();
  void EmitEvery(ast::Select& select);
  void WindowSize(ast::GroupWindow& window);
  bool AcceptMonths(ast::GroupWindow& window);
  bool AcceptSteps(const ast::Expr& size);

  Cursor& in_;
  ExpressionParser expressions_;
  std::vector<ast::NamedQuery> in_scope_;  // The names of WITH, with the innermost last.
  size_t subqueries_ = 0;                  // In this statement.
};

}  // namespace dquob

#endif  // DQUOB_QUERY_SYNTAX_QUERY_PARSER_H_
