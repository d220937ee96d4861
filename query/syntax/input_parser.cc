// What follows FROM: channels, subqueries, their windows, and the words that join them.
#include <algorithm>
#include <string>
#include <string_view>

#include "absl/strings/match.h"
#include "query/syntax/query_parser.h"

namespace dquob {

bool QueryParser::AtJoin() const {
  constexpr std::string_view kWords[] = {",",     "JOIN", "INNER",   "LEFT", "RIGHT", "FULL",
                                         "CROSS", "ASOF", "NEAREST", "SEMI", "ANTI"};
  return std::ranges::any_of(kWords, [&](std::string_view word) { return in_.At(word); });
}

ast::Input QueryParser::Input(bool is_first) {
  const Span first = in_.Peek().span;
  ast::Input input;
  if (!is_first) JoinWords(input);
  if (const Span open = in_.Peek().span; in_.Accept("(")) {
    input.query = Subquery();
    input.channel.span = in_.From(open);
  } else {
    input.channel = QualifiedName("the name of a channel");
    if (in_.At("(")) in_.Fail(input.channel.span, "table functions are not supported");
    for (const ast::NamedQuery& named : in_scope_) {
      if (absl::EqualsIgnoreCase(named.name.text, input.channel.text)) input.query = named.query;
    }
  }
  if (in_.At("[")) input.window = Window();
  input.alias = Alias();
  if (in_.At("[") && !input.window) input.window = Window();
  input.span = in_.From(first);
  if (input.join != ast::Join::kCross) JoinCondition(input);
  return input;
}

void QueryParser::JoinWords(ast::Input& input) {
  if (in_.Accept(",")) return;
  if (!in_.Accept("CROSS")) {
    input.join = ast::Join::kInner;
    if (in_.Accept("ASOF")) {
      input.join = ast::Join::kAsOf;
    } else if (in_.Accept("NEAREST")) {
      input.join = ast::Join::kNearest;
    }
    const bool plain = input.join == ast::Join::kInner;
    const bool full = in_.Accept("FULL");
    input.right = full || in_.Accept("RIGHT");
    if (input.right && !plain) {
      in_.Fail(in_.Last(), "ASOF and NEAREST keep only the rows on their left; swap the inputs");
    }
    input.left = full || (!input.right && in_.Accept("LEFT"));
    if (plain && !input.right && (in_.At("SEMI") || in_.At("ANTI"))) {
      input.join = in_.At("SEMI") ? ast::Join::kSemi : ast::Join::kAnti;
      input.left = false;
      in_.Skip();
    } else {
      in_.Accept(input.left || input.right ? "OUTER" : "INNER");
    }
  }
  in_.Expect("JOIN");
}

void QueryParser::JoinCondition(ast::Input& input) {
  if (in_.Accept("USING")) {
    in_.Expect("(");
    do {
      input.using_fields.push_back(FieldName());
    } while (in_.Accept(","));
    in_.Expect(")");
  } else if (input.join != ast::Join::kNearest || in_.At("ON")) {
    in_.Expect("ON");
    input.on = expressions_.Expression();
  }
  if (input.join != ast::Join::kNearest) return;
  in_.Expect("WITHIN");
  input.within = expressions_.Expression();
  input.within_steps = expressions_.AcceptSteps(*input.within);
  input.one_to_one = in_.Accept("ONE");
  if (!input.one_to_one) return;
  in_.Expect("TO");
  in_.Expect("ONE");
}

ast::Window QueryParser::Window() {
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

}  // namespace dquob
