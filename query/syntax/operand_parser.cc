// The operands of an expression: literals, names, calls and the forms that look like calls.
#include <cstdint>
#include <string>
#include <utility>

#include "absl/strings/ascii.h"
#include "base/status.h"
#include "query/syntax/expression_parser.h"
#include "query/syntax/literals.h"

namespace dquob {
namespace {

using ast::Expr;
using ast::Kind;

}  // namespace

Expr ExpressionParser::Primary() {
  const Span first = in_.Peek().span;
  Expr expr;
  if (in_.At(Token::Kind::kNumber)) {
    expr = Number();
  } else if (in_.At(Token::Kind::kString)) {
    expr = Leaf(Kind::kString, in_.Take());
  } else if (in_.At(Token::Kind::kParameter)) {
    expr = Leaf(Kind::kParameter, in_.Take().substr(1));
  } else if (in_.At(Token::Kind::kQuotedName)) {
    expr = Name();
  } else if (in_.At(Token::Kind::kWord)) {
    expr = Word();
  } else if (in_.Accept("(")) {
    expr = Enclosed();
    in_.Expect(")");
    return expr;
  } else if (in_.Accept("[")) {
    expr = Leaf(Kind::kList);
    if (!in_.At("]")) List(expr);
    in_.Expect("]");
  } else {
    in_.Expected("an expression");
  }
  expr.span = in_.From(first);
  return expr;
}

Expr ExpressionParser::Number() {
  const Span token = in_.Peek().span;
  absl::StatusOr<Expr> number = ReadNumber(in_.Take());
  if (!number.ok()) {
    in_.Fail(token, number.status());
    return {};
  }
  number->span = number->token = token;
  return *std::move(number);
}

Expr ExpressionParser::Word() {
  if (in_.Accept("NULL")) return Leaf(Kind::kNull);
  if (in_.Accept("FALSE")) return Leaf(Kind::kBool);
  if (in_.Accept("TRUE")) {
    Expr truth = Leaf(Kind::kBool);
    truth.integer = 1;
    return truth;
  }
  if (in_.Accept("CASE")) return Case();
  if (in_.At("SELECT")) {
    in_.Fail(in_.Peek().span,
             "a subquery can only follow FROM or JOIN; use a join, such as SEMI JOIN");
    return {};
  }
  if (!in_.AtName()) {
    in_.Expected("an expression");
    return {};
  }

  // These words begin a literal only if one follows, since fields are often named after them.
  const bool string_follows = in_.At(Token::Kind::kString, 1);
  const bool zone_follows = (in_.At("WITH", 1) || in_.At("WITHOUT", 1)) && in_.At("TIME", 2);
  if (string_follows && in_.Accept("DATE")) return Leaf(Kind::kDate, in_.Take());
  if ((string_follows || zone_follows) &&
      (in_.Accept("TIMESTAMP") || in_.Accept("TIMESTAMPTZ") || in_.Accept("TIMESTAMP_NS"))) {
    SkipTimeZone();
    if (!in_.At(Token::Kind::kString)) in_.Expected("a timestamp in quotes");
    return Leaf(Kind::kTimestamp, in_.Take());
  }
  const bool amount_follows = string_follows || in_.At(Token::Kind::kNumber, 1) ||
                              in_.At(Token::Kind::kParameter, 1) || in_.At("(", 1);
  if (amount_follows && in_.Accept("INTERVAL")) return Interval();
  return in_.At("(", 1) ? Call() : Name();
}

Expr ExpressionParser::Name() {
  const Span first = in_.Peek().span;
  std::string name = in_.Take();
  // A rule's name, such as C:1. Within a subscript that is a slice.
  while (!in_subscript_ && in_.At(":") && in_.Touches() && in_.Touches(1) &&
         (in_.At(Token::Kind::kNumber, 1) || in_.At(Token::Kind::kWord, 1))) {
    name += in_.Take();
    name += in_.Take();
  }
  const Span span = in_.From(first);
  return {.kind = Kind::kName, .span = span, .token = span, .text = std::move(name)};
}

Expr ExpressionParser::Interval() {
  const Span first = in_.Last();
  const auto duration = [&](const absl::StatusOr<int64_t>& nanoseconds) {
    Expr literal = Leaf(Kind::kDuration);
    if (!nanoseconds.ok()) in_.Fail(in_.From(first), nanoseconds.status());
    literal.integer = nanoseconds.value_or(0);
    return literal;
  };
  if (in_.At(Token::Kind::kString) || in_.At(Token::Kind::kNumber)) {
    std::string text = in_.Take();
    const bool has_unit = !text.empty() && absl::ascii_isalpha(text.back());
    if (!has_unit && IsUnit(in_.Text())) text += " " + in_.Take();
    const absl::Status units = CheckUnits(text);
    return duration(units.ok() ? ReadInterval(text) : units);
  }
  Expr product = Primary();
  Wrap(product, Kind::kMultiply, first);
  const std::string unit = in_.Take();
  const absl::Status clear = CheckUnits(unit);
  Adopt(product, duration(clear.ok() ? UnitNanoseconds(unit) : clear));
  return product;
}

Expr ExpressionParser::Case() {
  Expr expr = Leaf(in_.At("WHEN") ? Kind::kCase : Kind::kCaseOf);
  if (expr.kind == Kind::kCaseOf) Adopt(expr, Enclosed());
  do {
    in_.Expect("WHEN");
    Adopt(expr, Enclosed());
    in_.Expect("THEN");
    Adopt(expr, Enclosed());
  } while (in_.At("WHEN"));
  Adopt(expr, in_.Accept("ELSE") ? Enclosed() : Leaf(Kind::kNull));
  in_.Expect("END");
  return expr;
}

Expr ExpressionParser::Call() {
  const Span first = in_.Peek().span;
  Expr call = Leaf(Kind::kCall, in_.Take());
  const std::string name = absl::AsciiStrToUpper(call.text);
  in_.Skip();
  if (name == "CAST" || name == "TRY_CAST") {
    call.kind = Kind::kCast;
    Adopt(call, Enclosed());
    in_.Expect("AS");
    TypeName(call);
  } else if (name == "PERIOD") {
    call = {.kind = Kind::kPeriod, .token = call.token};
    Adopt(call, Enclosed());
    in_.Expect(",");
    Adopt(call, Enclosed());
  } else if (name == "TUMBLE" || name == "HOP") {
    in_.Fail(call.token, Cat(name, " can only be an item of GROUP BY; select window_start"));
  } else if (name == "EXTRACT") {
    Extract(call);
  } else if (name == "POSITION") {
    Position(call);
  } else if (name == "TRIM") {
    Trim(call);
  } else if (name == "COUNT" && in_.Accept("*")) {
    Adopt(call, Leaf(Kind::kStar));
  } else if (!in_.At(")")) {
    if (in_.Accept("DISTINCT")) call.integer = ast::kDistinctValues;
    do {
      Adopt(call, Argument());
    } while (in_.Accept(","));
    if (name == "SUBSTRING" && call.children.size() == 1 && in_.Accept("FROM")) {
      Adopt(call, Enclosed());
      if (in_.Accept("FOR")) Adopt(call, Enclosed());
    }
    InsideCall(call);
  }
  in_.Expect(")");
  if (call.kind == Kind::kCall || call.kind == Kind::kOrdered) {
    call.span = first;
    AfterCall(call);
  }
  return call;
}

Expr ExpressionParser::Argument() {
  if (!in_.At("=>", 1) || !in_.AtName()) return Enclosed();
  const Span first = in_.Peek().span;
  Expr named = Leaf(Kind::kNamed, absl::AsciiStrToLower(in_.Take()));
  in_.Skip();
  Adopt(named, Enclosed());
  named.span = in_.From(first);
  return named;
}

void ExpressionParser::Extract(Expr& call) {
  call.text = "date_part";
  if (!in_.AtName() && !in_.At(Token::Kind::kString)) in_.Expected("a part, such as year");
  Adopt(call, Leaf(Kind::kString, absl::AsciiStrToLower(in_.Take())));
  in_.Expect("FROM");
  Adopt(call, Enclosed());
}

void ExpressionParser::Position(Expr& call) {
  call.text = "strpos";
  Expr sought = Enclosed(Tighter(Precedence::kMatch));
  in_.Expect("IN");
  Adopt(call, Enclosed());
  Adopt(call, std::move(sought));
}

void ExpressionParser::Trim(Expr& call) {
  if (in_.At("FROM", 1) || in_.At(Token::Kind::kString, 1)) {
    if (in_.Accept("LEADING")) {
      call.text = "ltrim";
    } else if (in_.Accept("TRAILING")) {
      call.text = "rtrim";
    } else {
      in_.Accept("BOTH");
    }
  }
  const bool characters_may_lead = !in_.Accept("FROM");
  List(call);
  if (characters_may_lead && call.children.size() == 1 && in_.Accept("FROM")) {
    Adopt(call, Enclosed());
    std::swap(call.children[0], call.children[1]);
  }
}

void ExpressionParser::TypeName(Expr& cast) {
  const Span first = in_.Peek().span;
  if (!in_.At(Token::Kind::kWord) || !in_.AtName()) in_.Expected("the name of a type");
  cast.text = absl::AsciiStrToUpper(in_.Take());
  if (cast.text == "DOUBLE") in_.Accept("PRECISION");
  if (cast.text == "TIMESTAMP") SkipTimeZone();
  if (in_.Accept("(")) {
    std::string sizes;
    do {
      if (!in_.At(Token::Kind::kNumber)) in_.Expected("a number");
      sizes += Cat(sizes.empty() ? "" : ", ", in_.Take());
    } while (in_.Accept(","));
    in_.Expect(")");
    // As in DuckDB, a length for text has no effect.
    if (cast.text != "VARCHAR") cast.text += Cat("(", sizes, ")");
  }
  if (in_.At("[") && in_.At("]", 1)) {
    in_.Skip(2);
    cast.text += "[]";
  }
  cast.token = in_.From(first);
}

// Every timestamp is UTC, so these words change nothing.
void ExpressionParser::SkipTimeZone() {
  if ((in_.At("WITH") || in_.At("WITHOUT")) && in_.At("TIME", 1)) {
    in_.Skip(2);
    in_.Expect("ZONE");
  }
}

}  // namespace dquob
