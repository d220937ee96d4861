#include "query/syntax/query_parser.h"

#include <algorithm>
#include <iterator>
#include <string>
#include <utility>

#include "absl/strings/match.h"
#include "base/status.h"
#include "query/syntax/grammar.h"

namespace dquob {
namespace {

bool HasEnding(const ast::Select& select) {
  return !select.order.empty() || select.limit || select.offset;
}

}  // namespace

ast::Query QueryParser::WholeQuery() {
  subqueries_ = 0;
  return Query();
}

ast::Query QueryParser::Query() {
  const size_t outer = in_scope_.size();
  ast::Query query;
  if (in_.Accept("WITH")) With(query);
  const Span first = in_.Peek().span;
  Union(query.selects);
  if (in_.At("ORDER") || in_.At("LIMIT") || in_.At("OFFSET")) {
    if (query.selects.size() != 1 || HasEnding(query.selects[0])) {
      ast::Select all = AllOf({.selects = std::exchange(query.selects, {})}, in_.From(first));
      query.selects.push_back(std::move(all));
    }
    Ending(query.selects[0]);
  }
  in_scope_.resize(outer);
  return query;
}

void QueryParser::With(ast::Query& query) {
  if (in_.At("RECURSIVE") && !in_.At("AS", 1)) {
    in_.Fail(in_.Peek().span, "WITH RECURSIVE is not supported");
  }
  do {
    ast::NamedQuery named{.name = QualifiedName("a name for the query")};
    for (const ast::NamedQuery& earlier : query.with) {
      if (!absl::EqualsIgnoreCase(earlier.name.text, named.name.text)) continue;
      in_.Fail(named.name.span, Cat("WITH gives the name '", named.name.text, "' twice"));
    }
    if (in_.At("(")) in_.Fail(in_.Peek().span, "name the columns in the select list, with AS");
    in_.Expect("AS");
    // These advise a database, and change no result.
    if (in_.At("MATERIALIZED", 1)) in_.Accept("NOT");
    in_.Accept("MATERIALIZED");
    in_.Expect("(");
    named.query = Subquery();
    in_scope_.push_back(named);
    query.with.push_back(std::move(named));
  } while (in_.Accept(","));
}

std::shared_ptr<const ast::Query> QueryParser::Subquery() {
  const Cursor::Nested nested(in_);
  ast::Query query = Query();
  in_.Expect(")");
  return Counted(std::move(query));
}

std::shared_ptr<const ast::Query> QueryParser::Counted(ast::Query query) {
  if (++subqueries_ > ast::kMaxSubqueries) {
    in_.Fail(in_.Last(),
             absl::ResourceExhaustedError(Cat("this passes the limit of ", ast::kMaxSubqueries,
                                              " subqueries in one statement; use views")));
  }
  return std::make_shared<const ast::Query>(std::move(query));
}

ast::Select QueryParser::AllOf(ast::Query query, Span span) {
  ast::Select select{.span = span};
  select.columns.push_back({.value = {.kind = ast::Kind::kStar, .span = span, .token = span}});
  select.inputs.push_back(
      {.channel = {.span = span}, .query = Counted(std::move(query)), .span = span});
  return select;
}

void QueryParser::Union(std::vector<ast::Select>& selects) {
  while (true) {
    const Span first = in_.Peek().span;
    if (in_.Accept("(")) {
      const Cursor::Nested nested(in_);
      ast::Query inner = Query();
      in_.Expect(")");
      if (inner.with.empty()) {
        std::ranges::move(inner.selects, std::back_inserter(selects));
      } else {
        selects.push_back(AllOf(std::move(inner), in_.From(first)));
      }
    } else {
      selects.push_back(Select());
    }
    if (!in_.Accept("UNION")) return;
    if (!in_.Accept("ALL")) {
      in_.Fail(in_.Last(),
               "UNION, which removes duplicates, is not supported; use UNION ALL, in a subquery "
               "under SELECT DISTINCT if need be");
    } else if (in_.At("BY")) {
      in_.Fail(in_.Peek().span, "BY NAME is not supported; list the columns in the same order");
    }
  }
}

void QueryParser::Ending(ast::Select& select) {
  if (in_.Accept("ORDER")) {
    in_.Expect("BY");
    if (in_.At("ALL")) in_.Fail(in_.Peek().span, "ORDER BY ALL is not supported; list the columns");
    do {
      select.order.push_back(expressions_.SortKey());
    } while (in_.Accept(","));
  }
  if (in_.Accept("LIMIT")) select.limit = expressions_.Expression();
  if (in_.Accept("OFFSET")) select.offset = expressions_.Expression();
  for (ast::Expr& key : select.order) expressions_.FillWindows(key, {});
  select.span = in_.From(select.span);
}

ast::Select QueryParser::Select() {
  const Span first = in_.Peek().span;
  ast::Select select;
  in_.Expect("SELECT");
  select.distinct = in_.Accept("DISTINCT");
  if (!select.distinct) {
    in_.Accept("ALL");
  } else if (in_.At("ON")) {
    in_.Fail(in_.Peek().span,
             "DISTINCT ON is not supported; use QUALIFY row_number() OVER (PARTITION BY ...) = 1");
  }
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
  EmitEvery(select);
  if (in_.Accept("HAVING")) select.having = expressions_.Expression();
  EmitEvery(select);
  NamedWindows(select);
  select.span = in_.From(first);
  return select;
}

// WINDOW and QUALIFY, in either order. The tree keeps no names of windows.
void QueryParser::NamedWindows(ast::Select& select) {
  if (in_.Accept("QUALIFY")) select.qualify = expressions_.Expression();
  std::vector<ExpressionParser::NamedWindow> windows;
  if (in_.Accept("WINDOW")) {
    do {
      const ast::Name name = FieldName();
      in_.Expect("AS");
      ast::Expr over = expressions_.WindowDefinition();
      expressions_.FillWindows(over, windows);
      windows.push_back({name.text, std::move(over)});
    } while (in_.Accept(","));
  }
  if (!select.qualify && in_.Accept("QUALIFY")) select.qualify = expressions_.Expression();
  for (ast::Column& column : select.columns) {
    expressions_.FillWindows(column.value, windows);
    for (ast::Column& one : column.replaced) expressions_.FillWindows(one.value, windows);
  }
  if (select.qualify) expressions_.FillWindows(*select.qualify, windows);
}

ast::Column QueryParser::Column() {
  ast::Column column{.value = expressions_.Column()};
  if (column.value.kind == ast::Kind::kStar) {
    StarChanges(column);
    return column;
  }
  if (in_.At("AT") && in_.At("TIME", 1)) {
    in_.Fail(in_.Peek().span, "AT TIME ZONE is not supported; every timestamp is UTC");
  }
  column.alias = Alias();
  return column;
}

void QueryParser::StarChanges(ast::Column& star) {
  if (in_.Accept("EXCLUDE")) {
    const bool several = in_.Accept("(");
    do {
      star.excluded.push_back(FieldName());
    } while (several && in_.Accept(","));
    if (several) in_.Expect(")");
  }
  if (in_.Accept("REPLACE")) {
    in_.Expect("(");
    do {
      ast::Column& replacement = star.replaced.emplace_back();
      replacement.value = expressions_.Expression();
      in_.Expect("AS");
      replacement.alias = FieldName();
    } while (in_.Accept(","));
    in_.Expect(")");
  }
  if (in_.At("RENAME")) in_.Fail(in_.Peek().span, "RENAME is not supported; list the columns");
}

ast::Name QueryParser::FieldName() {
  if (!in_.AtName()) in_.Expected("a name");
  const Span span = in_.Peek().span;
  return {.text = in_.Take(), .span = span};
}

std::optional<ast::Name> QueryParser::Alias() {
  if (in_.Accept("AS")) return FieldName();
  const bool emits = in_.At("EMIT") && in_.At("EVERY", 1);
  if (!in_.AtName() || NeedsAs(in_.Text()) || emits) return std::nullopt;
  return FieldName();
}

std::vector<ast::Expr> QueryParser::Expressions() {
  std::vector<ast::Expr> list;
  do {
    list.push_back(expressions_.Expression());
  } while (in_.Accept(","));
  return list;
}

ast::Name QueryParser::QualifiedName(std::string_view what) {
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

bool QueryParser::AtNamePart(size_t ahead) const {
  return in_.At(Token::Kind::kWord, ahead) || in_.At(Token::Kind::kNumber, ahead) ||
         in_.At(Token::Kind::kQuotedName, ahead);
}

}  // namespace dquob
