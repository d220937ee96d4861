// GROUP BY, its windows, and EMIT EVERY.
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "absl/strings/ascii.h"
#include "base/status.h"
#include "query/syntax/query_parser.h"

namespace dquob {
namespace {

// The months in a unit such as "QUARTERS"; 0 for any other word.
int64_t MonthsIn(std::string_view unit) {
  std::string word = absl::AsciiStrToLower(ToAbsl(unit));
  if (word.ends_with('s')) word.pop_back();
  if (word == "month") return 1;
  if (word == "quarter") return 3;
  return word == "year" ? 12 : 0;
}

}  // namespace

void QueryParser::GroupBy(ast::Select& select) {
  in_.Expect("BY");
  do {
    const bool call = in_.At("(", 1);
    if ((in_.At("GROUPING") && in_.At("SETS", 1)) ||
        (call && (in_.At("ROLLUP") || in_.At("CUBE")))) {
      in_.Fail(in_.Peek().span, Cat("GROUP BY ", in_.Text(), " is not supported; list the keys"));
    } else if (in_.Accept("ALL")) {
      select.group_all = true;
    } else if (call && (in_.At("TUMBLE") || in_.At("HOP") || AtSession())) {
      if (select.group_window) in_.Fail(in_.Peek().span, "GROUP BY takes only one window");
      select.group_window = GroupWindow();
    } else {
      select.group_keys.push_back(expressions_.Expression());
    }
  } while (in_.Accept(","));
}

// A user's function may be called `session`. As a key it would begin with a field, not a length.
bool QueryParser::AtSession() const {
  return in_.At("SESSION") &&
         (in_.At(Token::Kind::kNumber, 2) || in_.At(Token::Kind::kParameter, 2) ||
          (in_.At("INTERVAL", 2) &&
           (in_.At(Token::Kind::kNumber, 3) || in_.At(Token::Kind::kString, 3) ||
            in_.At(Token::Kind::kParameter, 3) || in_.At("(", 3))));
}

ast::GroupWindow QueryParser::GroupWindow() {
  using Kind = ast::GroupWindow::Kind;
  const Span first = in_.Peek().span;
  ast::GroupWindow window;
  if (in_.At("HOP")) window.kind = Kind::kHop;
  if (in_.At("SESSION")) window.kind = Kind::kSession;
  in_.Skip(2);
  WindowSize(window);
  if (window.kind == Kind::kHop) {
    in_.Expect(",");
    window.slide = expressions_.Expression();
    if (AcceptSteps(*window.slide) != window.steps) {
      in_.Fail(in_.From(first), "the size and slide must both be durations, or both be STEPS");
    }
  }
  if (window.kind != Kind::kSession && in_.Accept(",")) {
    window.alignment = expressions_.Expression();
    if (window.steps) AcceptSteps(*window.alignment);
  }
  in_.Expect(")");
  window.span = in_.From(first);
  return window;
}

void QueryParser::EmitEvery(ast::Select& select) {
  const Span first = in_.Peek().span;
  if (!in_.Accept("EMIT")) return;
  if (select.group_window) {
    in_.Fail(first, "EMIT EVERY gives running totals, which have no window; use one or the other");
  }
  in_.Expect("EVERY");
  ast::GroupWindow window{.kind = ast::GroupWindow::Kind::kEvery};
  WindowSize(window);
  window.span = in_.From(first);
  select.group_window = std::move(window);
}

void QueryParser::WindowSize(ast::GroupWindow& window) {
  using Kind = ast::GroupWindow::Kind;
  if ((window.kind == Kind::kTumble || window.kind == Kind::kEvery) && AcceptMonths(window)) return;
  window.size = expressions_.Expression();
  window.steps = AcceptSteps(window.size);
}

// 3 MONTHS, $n YEARS, INTERVAL 3 MONTH, INTERVAL '3' MONTH or INTERVAL '3 months'.
bool QueryParser::AcceptMonths(ast::GroupWindow& window) {
  const size_t amount = in_.At("INTERVAL") ? 1 : 0;
  const bool quoted = amount == 1 && in_.At(Token::Kind::kString, 1);
  const bool named = in_.At(Token::Kind::kParameter, amount);
  if (!quoted && !named && !in_.At(Token::Kind::kNumber, amount)) return false;
  std::string_view count = in_.Text(amount);
  if (quoted) count = count.substr(1, count.size() - 2);
  const size_t space = count.find(' ');
  const bool apart = space == std::string_view::npos;
  window.months = MonthsIn(apart ? in_.Text(amount + 1) : count.substr(space + 1));
  if (window.months == 0) return false;
  count = count.substr(named ? 1 : 0, space);
  const Span span = in_.Peek(amount).span;
  if (!named && (count.empty() || count.find_first_not_of("0123456789") != std::string::npos)) {
    in_.Fail(span, "a calendar window needs a whole number of months, quarters or years");
  }
  window.size = {.kind = named ? ast::Kind::kParameter : ast::Kind::kInteger,
                 .span = span,
                 .token = span,
                 .text = std::string(count)};
  in_.Skip(amount + (apart ? 2 : 1));
  return true;
}

// The binder refuses a duration in steps.
bool QueryParser::AcceptSteps(const ast::Expr& size) {
  return expressions_.AcceptSteps(size) || in_.Accept("STEPS") || in_.Accept("STEP");
}

}  // namespace dquob
