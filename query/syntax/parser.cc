#include "query/syntax/parser.h"

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/status.h"
#include "query/syntax/cursor.h"
#include "query/syntax/expression_parser.h"
#include "query/syntax/grammar.h"

namespace dquob {
namespace {

class StatementParser {
 public:
  explicit StatementParser(Cursor& cursor) : in_(cursor), expressions_(cursor) {}

  std::vector<ast::Statement> Statements() {
    std::vector<ast::Statement> statements;
    while (true) {
      while (in_.Accept(";")) continue;
      if (in_.At(Token::Kind::kEnd) && !statements.empty()) return statements;
      statements.push_back(Statement());
      if (!in_.At(";") && !in_.At(Token::Kind::kEnd)) {
        in_.Expected("';' or the end of the text",
                     {"WHERE", "GROUP", "HAVING", "UNION", "JOIN", "THEN", "AND"});
      }
    }
  }

 private:
  ast::Statement Statement() {
    const Span first = in_.Peek().span;
    ast::Statement statement;
    if (in_.Accept("CREATE")) {
      Create(statement);
    } else if (in_.At("SELECT") || in_.At("(")) {
      Union(statement.selects);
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
    statement.name = QualifiedName(view ? "the view's name" : "the rule's name");
    if (view) {
      in_.Expect("AS");
      Union(statement.selects);
      return;
    }
    if (in_.Accept("ON")) {
      do {
        statement.on.push_back(QualifiedName("the name of a channel"));
      } while (in_.Accept(","));
    }
    statement.disabled = in_.Accept("DISABLED");
    if (!in_.Accept("IF")) in_.Expected("IF", {"DISABLED"});
    Union(statement.selects);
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
      action.name = QualifiedName("the name of a rule");
      return action;
    }
    if (!in_.Accept("FUNC")) {
      in_.Expected("FUNC, ENABLE RULE or DISABLE RULE", {"FUNC", "ENABLE", "DISABLE"});
    }
    action.name = QualifiedName("the name of an action");
    if (in_.Accept("(")) {
      if (!in_.At(")")) action.arguments = Expressions();
      in_.Expect(")");
    }
    return action;
  }

  void Union(std::vector<ast::Select>& selects) {
    while (true) {
      if (in_.Accept("(")) {
        const Cursor::Nested nested(in_);
        Union(selects);
        in_.Expect(")");
      } else {
        selects.push_back(Select());
      }
      if (!in_.Accept("UNION")) return;
      if (!in_.Accept("ALL")) {
        in_.Fail(in_.Last(), "UNION, which removes duplicates, is not supported; use UNION ALL");
      } else if (in_.At("BY")) {
        in_.Fail(in_.Peek().span, "BY NAME is not supported; list the columns in the same order");
      }
    }
  }

  ast::Select Select() {
    const Span first = in_.Peek().span;
    ast::Select select;
    in_.Expect("SELECT");
    in_.Accept("ALL");
    // As in DuckDB, the list may end with a comma.
    do {
      select.columns.push_back(Column());
    } while (in_.Accept(",") && !in_.At("FROM"));
    in_.Expect("FROM");
    do {
      select.inputs.push_back(Input(select.inputs.empty()));
    } while (AtJoin());
    if (in_.Accept("WHERE")) select.where = expressions_.Expression();
    if (in_.Accept("GROUP")) GroupBy(select);
    if (in_.Accept("HAVING")) select.having = expressions_.Expression();
    select.span = in_.From(first);
    return select;
  }

  ast::Column Column() {
    ast::Column column{.value = expressions_.Column()};
    if (column.value.kind != ast::Kind::kStar) {
      if (in_.At("AT") && in_.At("TIME", 1)) {
        in_.Fail(in_.Peek().span, "AT TIME ZONE is not supported; every timestamp is UTC");
      }
      column.alias = Alias();
    } else if (in_.At("REPLACE") || in_.At("RENAME")) {
      in_.Fail(in_.Peek().span, Cat(in_.Text(), " is not supported; list the columns"));
    }
    return column;
  }

  std::optional<ast::Name> Alias() {
    if (in_.Accept("AS")) {
      if (!in_.AtName()) in_.Expected("a name");
    } else if (!in_.AtName() || NeedsAs(in_.Text())) {
      return std::nullopt;
    }
    const Span span = in_.Peek().span;
    return ast::Name{.text = in_.Take(), .span = span};
  }

  bool AtJoin() const {
    return in_.At(",") || in_.At("JOIN") || in_.At("INNER") || in_.At("LEFT") || in_.At("CROSS") ||
           in_.At("ASOF") || in_.At("NEAREST");
  }

  ast::Input Input(bool is_first) {
    const Span first = in_.Peek().span;
    ast::Input input;
    if (!is_first) JoinWords(input);
    if (in_.At("(")) {
      in_.Fail(in_.Peek().span, "subqueries are not supported; use CREATE VIEW name AS SELECT");
    }
    input.channel = QualifiedName("the name of a channel");
    if (in_.At("(")) in_.Fail(input.channel.span, "table functions are not supported");
    if (in_.At("[")) input.window = Window();
    input.alias = Alias();
    if (in_.At("[") && !input.window) input.window = Window();
    input.span = in_.From(first);

    if (input.join == ast::Join::kCross) return input;
    if (input.join != ast::Join::kNearest || in_.At("ON")) {
      in_.Expect("ON");
      input.on = expressions_.Expression();
    }
    if (input.join == ast::Join::kNearest) {
      in_.Expect("WITHIN");
      input.within = expressions_.Expression();
      input.within_steps = expressions_.AcceptSteps(*input.within);
    }
    return input;
  }

  void JoinWords(ast::Input& input) {
    if (in_.Accept(",")) return;
    if (!in_.Accept("CROSS")) {
      input.join = ast::Join::kInner;
      if (in_.Accept("ASOF")) {
        input.join = ast::Join::kAsOf;
      } else if (in_.Accept("NEAREST")) {
        input.join = ast::Join::kNearest;
      }
      input.left = in_.Accept("LEFT");
      in_.Accept(input.left ? "OUTER" : "INNER");
    }
    in_.Expect("JOIN");
  }

  ast::Window Window() {
    const Span first = in_.Peek().span;
    in_.Skip();
    ast::Window window;
    if (in_.Accept("LATEST")) {
      window.kind = ast::Window::Kind::kLatest;
      if (in_.Accept("BY")) window.keys = Expressions();
    } else {
      if (in_.Accept("ROWS")) {
        window.kind = ast::Window::Kind::kRows;
      } else if (in_.Accept("RANGE")) {
        window.kind = ast::Window::Kind::kRange;
      } else if (!in_.Accept("AUTO")) {
        in_.Expected("AUTO, ROWS, RANGE or LATEST", {"AUTO", "ROWS", "RANGE", "LATEST"});
      }
      window.size = expressions_.Expression();
    }
    in_.Expect("]");
    window.span = in_.From(first);
    return window;
  }

  void GroupBy(ast::Select& select) {
    in_.Expect("BY");
    do {
      const bool call = in_.At("(", 1);
      if (in_.At("ALL") || (in_.At("GROUPING") && in_.At("SETS", 1)) ||
          (call && (in_.At("ROLLUP") || in_.At("CUBE")))) {
        in_.Fail(in_.Peek().span, Cat("GROUP BY ", in_.Text(), " is not supported; list the keys"));
      } else if (call && (in_.At("TUMBLE") || in_.At("HOP"))) {
        if (select.group_window) in_.Fail(in_.Peek().span, "GROUP BY takes only one window");
        select.group_window = GroupWindow();
      } else {
        select.group_keys.push_back(expressions_.Expression());
      }
    } while (in_.Accept(","));
  }

  ast::GroupWindow GroupWindow() {
    const Span first = in_.Peek().span;
    const bool hop = in_.At("HOP");
    // The binder refuses a duration in steps.
    const auto steps = [&](const ast::Expr& size) {
      return expressions_.AcceptSteps(size) || in_.Accept("STEPS") || in_.Accept("STEP");
    };
    in_.Skip(2);
    ast::GroupWindow window{.size = expressions_.Expression()};
    window.steps = steps(window.size);
    if (hop) {
      in_.Expect(",");
      window.slide = expressions_.Expression();
      if (steps(*window.slide) != window.steps) {
        in_.Fail(in_.From(first), "the size and slide must both be durations, or both be STEPS");
      }
    }
    in_.Expect(")");
    window.span = in_.From(first);
    return window;
  }

  std::vector<ast::Expr> Expressions() {
    std::vector<ast::Expr> list;
    do {
      list.push_back(expressions_.Expression());
    } while (in_.Accept(","));
    return list;
  }

  // A name whose parts may be joined by `.` and `:`, with no space: sys.windows, C:1.
  ast::Name QualifiedName(std::string_view what) {
    const Span first = in_.Peek().span;
    if (!in_.AtName()) in_.Expected(what);
    std::string name = in_.Take();
    while (in_.Touches()) {
      if (in_.At(Token::Kind::kNumber) && in_.Text().starts_with('.')) {
        name += in_.Take();
      } else if ((in_.At(".") || in_.At(":")) && in_.Touches(1) && AtNamePart(1)) {
        name += in_.Take();
        name += in_.Take();
      } else if (in_.At("-") || in_.At("/")) {
        in_.Fail(in_.Peek().span, Cat("a name with '", in_.Text(), "' needs \"double quotes\""));
      } else {
        break;
      }
    }
    // That leaves names free for the results of a bare SELECT.
    if (name.starts_with('(')) in_.Fail(first, Cat(what, " cannot begin with '('"));
    return {.text = std::move(name), .span = in_.From(first)};
  }

  bool AtNamePart(size_t ahead) const {
    return in_.At(Token::Kind::kWord, ahead) || in_.At(Token::Kind::kNumber, ahead) ||
           in_.At(Token::Kind::kQuotedName, ahead);
  }

  Cursor& in_;
  ExpressionParser expressions_;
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
