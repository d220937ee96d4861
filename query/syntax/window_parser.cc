// What may be added to a call: ORDER BY and IGNORE NULLS within it, and FILTER and OVER after it.
#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "base/status.h"
#include "query/syntax/expression_parser.h"

namespace dquob {
namespace {

using ast::Expr;
using ast::Kind;

// Each use of a named window copies it.
constexpr size_t kMaxCopiedBytes = size_t{1} << 20;

}  // namespace

Expr ExpressionParser::SortKey() {
  const Span first = in_.Peek().span;
  Expr key = Expression();
  Wrap(key, Kind::kSortKey, first);
  key.negated = in_.Accept("DESC");
  if (!key.negated) in_.Accept("ASC");
  if (in_.Accept("NULLS")) {
    key.integer = in_.Accept("FIRST") ? 1 : 0;
    if (key.integer == 0) in_.Expect("LAST");
  }
  return key;
}

void ExpressionParser::InsideCall(Expr& call) {
  if (in_.At("NULLS", 1) && (in_.At("IGNORE") || in_.At("RESPECT"))) {
    if (in_.At("IGNORE")) call.integer |= ast::kIgnoreNulls;
    in_.Skip(2);
  }
  if (!in_.At("ORDER") || !in_.At("BY", 1)) return;
  Wrap(call, Kind::kOrdered, in_.Peek().span);
  in_.Skip(2);
  do {
    Adopt(call, SortKey());
  } while (in_.Accept(","));
}

void ExpressionParser::AfterCall(Expr& call) {
  const Span first = call.span;
  call.span = in_.From(first);
  if (in_.At("FILTER") && in_.At("(", 1)) {
    Wrap(call, Kind::kFilter, in_.Peek().span);
    in_.Skip(2);
    in_.Accept("WHERE");
    Adopt(call, Enclosed());
    in_.Expect(")");
    call.span = in_.From(first);
  }
  if (!in_.Accept("OVER")) return;
  Wrap(call, Kind::kOver, in_.Last());
  if (in_.At("(")) {
    Over(call);
    return;
  }
  if (!in_.AtName()) in_.Expected("'(' or the name of a window");
  call.text = in_.Take();
  call.token = in_.Last();
  for (const Kind kind : {Kind::kList, Kind::kList, Kind::kOmitted}) Adopt(call, Leaf(kind));
}

Expr ExpressionParser::WindowDefinition() {
  const Span first = in_.Peek().span;
  Expr over = Leaf(Kind::kNull);
  Wrap(over, Kind::kOver, first);
  Over(over);
  over.span = in_.From(first);
  return over;
}

void ExpressionParser::Over(Expr& over) {
  const Cursor::Nested nested(in_);
  in_.Expect("(");
  if (in_.AtName() && !in_.At("BY", 1) && !in_.At("ROWS") && !in_.At("RANGE")) {
    if (in_.At("GROUPS")) in_.Fail(in_.Peek().span, "GROUPS is not supported; use ROWS or RANGE");
    over.text = in_.Take();
    over.token = in_.Last();
  }
  Expr keys = Leaf(Kind::kList);
  if (in_.Accept("PARTITION")) {
    in_.Expect("BY");
    List(keys);
  }
  Adopt(over, std::move(keys));
  Expr order = Leaf(Kind::kList);
  if (in_.Accept("ORDER")) {
    in_.Expect("BY");
    do {
      Adopt(order, SortKey());
    } while (in_.Accept(","));
  }
  Adopt(over, std::move(order));
  Adopt(over, in_.At("ROWS") || in_.At("RANGE") ? Frame() : Leaf(Kind::kOmitted));
  if (in_.At("EXCLUDE") || in_.At("GROUPS")) {
    in_.Fail(in_.Peek().span, Cat(in_.Text(), " is not supported in a frame"));
  }
  in_.Expect(")");
}

Expr ExpressionParser::Frame() {
  Expr frame = Leaf(Kind::kFrame, absl::AsciiStrToUpper(in_.Take()));
  frame.span = frame.token = in_.Last();
  const bool between = in_.Accept("BETWEEN");
  Adopt(frame, FrameEnd());
  Expr end = Leaf(Kind::kFrameEnd);
  end.integer = static_cast<int64_t>(ast::FrameEnd::kCurrentRow);
  if (between) {
    in_.Expect("AND");
    end = FrameEnd();
  }
  frame.span = in_.From(frame.span);
  const auto from = static_cast<ast::FrameEnd>(frame.children[0].integer);
  const auto to = static_cast<ast::FrameEnd>(end.integer);
  if (from > to || from == ast::FrameEnd::kLastRow || to == ast::FrameEnd::kFirstRow) {
    in_.Fail(frame.span, "this frame ends before it starts");
  }
  Adopt(frame, std::move(end));
  return frame;
}

Expr ExpressionParser::FrameEnd() {
  using End = ast::FrameEnd;
  const Span first = in_.Peek().span;
  Expr end = Leaf(Kind::kFrameEnd);
  End which = End::kCurrentRow;
  if (in_.At("CURRENT") && in_.At("ROW", 1)) {
    in_.Skip(2);
  } else {
    const bool unbounded = in_.Accept("UNBOUNDED");
    if (!unbounded) Adopt(end, Enclosed(Precedence::kBits));
    if (in_.Accept("FOLLOWING")) {
      which = unbounded ? End::kLastRow : End::kFollowing;
    } else {
      if (!in_.Accept("PRECEDING")) in_.Expected("PRECEDING or FOLLOWING", {"PRECEDING"});
      which = unbounded ? End::kFirstRow : End::kPreceding;
    }
  }
  end.integer = static_cast<int64_t>(which);
  end.span = in_.From(first);
  return end;
}

void ExpressionParser::FillWindows(Expr& expr, std::span<const NamedWindow> windows) {
  for (Expr& child : expr.children) FillWindows(child, windows);
  if (!in_.status().ok()) return;
  if (expr.kind == Kind::kOver && !expr.text.empty()) {
    const std::string name = std::exchange(expr.text, "");
    const auto named = std::ranges::find_if(
        windows, [&](const NamedWindow& one) { return absl::EqualsIgnoreCase(one.name, name); });
    if (named == windows.end()) {
      in_.Fail(expr.token, Cat("no WINDOW clause defines '", name, "' for use here"));
      return;
    }
    copied_bytes_ += named->over.span.end - named->over.span.begin;
    if (copied_bytes_ > kMaxCopiedBytes) {
      in_.Fail(expr.token,
               absl::ResourceExhaustedError(Cat("written out, the named windows pass the limit of ",
                                                kMaxCopiedBytes, " bytes")));
      return;
    }
    for (size_t part = 1; part < expr.children.size(); ++part) {
      const Expr& given = named->over.children[part];
      if (given.children.empty()) continue;
      if (!expr.children[part].children.empty()) {
        in_.Fail(expr.token, Cat("this cannot replace a clause that '", name, "' already has"));
      }
      expr.children[part] = given;
    }
  }
  std::vector<Expr> children = std::exchange(expr.children, {});
  for (Expr& child : children) Adopt(expr, std::move(child));
}

}  // namespace dquob
