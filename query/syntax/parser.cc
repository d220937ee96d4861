#include "query/syntax/parser.h"

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/status.h"
#include "query/syntax/cursor.h"
#include "query/syntax/expression_parser.h"
#include "query/syntax/query_parser.h"

namespace dquob {
namespace {

class StatementParser {
 public:
  explicit StatementParser(Cursor& cursor) : in_(cursor), queries_(cursor) {}

  std::vector<ast::Statement> Statements() {
    std::vector<ast::Statement> statements;
    while (true) {
      while (in_.Accept(";")) continue;
      if (in_.At(Token::Kind::kEnd) && !statements.empty()) return statements;
      statements.push_back(Statement());
      if (!in_.At(";") && !in_.At(Token::Kind::kEnd)) {
        in_.Expected("';' or the end of the text", {"WHERE", "GROUP", "HAVING", "UNION", "JOIN",
                                                    "THEN", "AND", "QUALIFY", "ORDER", "LIMIT"});
      }
    }
  }

 private:
  ast::Statement Statement() {
    const Span first = in_.Peek().span;
    ast::Statement statement;
    if (in_.Accept("CREATE")) {
      Create(statement);
    } else if (in_.At("SELECT") || in_.At("(") || in_.At("WITH")) {
      statement.query = queries_.WholeQuery();
    } else {
      in_.Expected("SELECT, CREATE RULE or CREATE VIEW", {"SELECT", "CREATE"});
    }
    if (in_.At("THEN")) {
      in_.Fail(in_.Peek().span, "only a rule has actions; write CREATE RULE name IF ... THEN ...");
    }
    statement.span = in_.From(first);
    return statement;
  }

  void Create(ast::Statement& statement) {
    statement.replace = in_.Accept("OR");
    if (statement.replace) in_.Expect("REPLACE");
    const bool view = in_.Accept("VIEW");
    if (!view && !in_.Accept("RULE")) in_.Expected("RULE or VIEW", {"RULE", "VIEW"});
    statement.kind = view ? ast::Statement::Kind::kView : ast::Statement::Kind::kRule;
    if (in_.At("IF") && in_.At("NOT", 1)) {
      in_.Fail(in_.Peek().span, "IF NOT EXISTS is not supported; use CREATE OR REPLACE");
    } else if (in_.At("IF") && in_.At("SELECT", 1)) {
      in_.Expected("the rule's name");
    }
    statement.name = queries_.QualifiedName(view ? "the view's name" : "the rule's name");
    if (view) {
      in_.Expect("AS");
      statement.query = queries_.WholeQuery();
      return;
    }
    if (in_.Accept("ON")) {
      do {
        statement.on.push_back(queries_.QualifiedName("the name of a channel"));
      } while (in_.Accept(","));
    }
    statement.disabled = in_.Accept("DISABLED");
    if (!in_.Accept("IF")) in_.Expected("IF", {"DISABLED"});
    statement.query = queries_.WholeQuery();
    if (!in_.Accept("THEN")) return;
    do {
      statement.actions.push_back(Action());
    } while (in_.Accept(","));
  }

  ast::Action Action() {
    ast::Action action;
    if (in_.At("ENABLE") || in_.At("DISABLE")) {
      action.kind = in_.At("ENABLE") ? ast::Action::Kind::kEnable : ast::Action::Kind::kDisable;
      in_.Skip();
      in_.Expect("RULE");
      action.name = queries_.QualifiedName("the name of a rule");
      return action;
    }
    if (!in_.Accept("FUNC")) {
      in_.Expected("FUNC, ENABLE RULE or DISABLE RULE", {"FUNC", "ENABLE", "DISABLE"});
    }
    action.name = queries_.QualifiedName("the name of an action");
    if (in_.Accept("(")) {
      if (!in_.At(")")) action.arguments = queries_.Expressions();
      in_.Expect(")");
    }
    return action;
  }

  Cursor& in_;
  QueryParser queries_;
};

}  // namespace

absl::StatusOr<std::vector<ast::Statement>> ParseStatements(const Source& source,
                                                            const Limits& limits) {
  Cursor cursor(source, limits);
  std::vector<ast::Statement> statements = StatementParser(cursor).Statements();
  DQUOB_RETURN_IF_ERROR(cursor.status());
  return statements;
}

absl::StatusOr<ast::Expr> ParseExpression(const Source& source) {
  Cursor cursor(source, Limits());
  ast::Expr expr = ExpressionParser(cursor).Expression();
  if (!cursor.At(Token::Kind::kEnd)) cursor.Expected("an operator or the end of the expression");
  DQUOB_RETURN_IF_ERROR(cursor.status());
  return expr;
}

}  // namespace dquob
