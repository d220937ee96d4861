// Operators, by precedence climbing.
#include "query/syntax/expression_parser.h"

#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>

#include "base/status.h"
#include "query/syntax/literals.h"

namespace dquob {
namespace {

using ast::Expr;
using ast::Kind;

bool CanBeNegated(Kind kind) { return kind >= Kind::kBetween && kind <= Kind::kIlike; }

// Changes the sign of a literal, so that the least int64 can be written. False for anything else.
bool NegateLiteral(Expr& literal) {
  if (literal.kind == Kind::kDuration) {
    literal.integer = -literal.integer;
    return true;
  }
  if (literal.kind != Kind::kInteger && literal.kind != Kind::kReal) return false;
  literal.text = literal.text.starts_with('-') ? literal.text.substr(1) : "-" + literal.text;
  return true;
}

}  // namespace

Expr ExpressionParser::Expression() {
  Expr expr = Enclosed();
  CheckPlaces(expr, /*star_allowed=*/false, /*period_allowed=*/false);
  return expr;
}

Expr ExpressionParser::Column() {
  if (in_.Accept("*")) return Leaf(Kind::kStar);
  Expr expr = Enclosed();
  CheckPlaces(expr, /*star_allowed=*/true, /*period_allowed=*/false);
  return expr;
}

bool ExpressionParser::AcceptSteps(const Expr& size) {
  if ((size.kind == Kind::kInteger || size.kind == Kind::kReal) && IsUnit(in_.Text())) {
    const absl::Status unit = CheckUnits(in_.Text());
    in_.Fail(in_.Peek().span,
             unit.ok() ? Invalid("write the duration as ", size.text, in_.Text(),
                                 ", with no space, or as INTERVAL ", size.text, " ", in_.Text())
                       : unit);
  }
  return size.kind != Kind::kDuration && (in_.Accept("STEPS") || in_.Accept("STEP"));
}

Expr ExpressionParser::Enclosed(Precedence loosest) {
  const Cursor::Nested nested(in_);
  const bool outer = std::exchange(in_subscript_, false);
  Expr expr = Operators(loosest);
  in_subscript_ = outer;
  return expr;
}

Expr ExpressionParser::Operators(Precedence loosest) {
  const Span first = in_.Peek().span;
  Expr left = Prefixed();
  bool compared = false;
  while (true) {
    const bool negated = in_.At("NOT");
    const Infix* infix = FindInfix(in_.Text(negated ? 1 : 0));
    if (infix == nullptr || infix->precedence < loosest) break;
    if (negated && !CanBeNegated(infix->kind)) break;
    const bool compares = infix->precedence == Precedence::kComparison;
    if (compares && compared) {
      in_.Fail(in_.Peek().span, "comparisons cannot be chained; use BETWEEN, AND or parentheses");
    }
    compared = compares;
    const Span token = in_.Peek().span;
    in_.Skip(negated ? 2 : 1);
    Extend(left, *infix, negated, in_.From(token));
    left.span = in_.From(first);
  }
  return left;
}

Expr ExpressionParser::Prefixed() {
  const Span token = in_.Peek().span;
  const bool is_not = in_.At("NOT");
  const bool is_complement = in_.At("~");
  const bool is_minus = in_.At("-");
  if (!is_not && !is_complement && !is_minus && !in_.At("+")) return Postfixed();

  const Cursor::Nested nested(in_);
  in_.Skip();
  Expr expr;
  if (is_not) {
    expr = Operators(Precedence::kNot);
    Wrap(expr, Kind::kNot, token);
  } else if (is_complement) {
    expr = Operators(Tighter(Precedence::kBits));
    Wrap(expr, Kind::kBitNot, token);
  } else {
    expr = Prefixed();
    if (is_minus && !NegateLiteral(expr)) Wrap(expr, Kind::kNegate, token);
  }
  expr.span = in_.From(token);
  return expr;
}

void ExpressionParser::Extend(Expr& left, const Infix& infix, bool negated, Span token) {
  const Precedence tighter = Tighter(infix.precedence);
  if (infix.kind == Kind::kAnd || infix.kind == Kind::kOr) {
    // One node for the whole chain, however long, keeps the tree shallow.
    if (left.kind != infix.kind) Wrap(left, infix.kind, token);
    Expr right = Operators(tighter);
    if (right.kind != infix.kind) {
      Adopt(left, std::move(right));
      return;
    }
    for (Expr& term : right.children) Adopt(left, std::move(term));
    return;
  }

  Wrap(left, infix.kind, token);
  left.negated = negated;
  if (infix.precedence == Precedence::kIs) {
    AfterIs(left);
    return;
  }
  if (infix.kind == Kind::kIn) {
    if (in_.At(Token::Kind::kParameter)) {
      Adopt(left, Primary());
      return;
    }
    const bool square = in_.Accept("[");
    if (!square) in_.Expect("(");
    List(left);
    in_.Expect(square ? "]" : ")");
    return;
  }
  Adopt(left, Operators(tighter));
  if (infix.kind == Kind::kCall) {
    left.text = "pow";
  } else if (infix.kind == Kind::kBetween) {
    in_.Expect("AND");
    Adopt(left, Operators(tighter));
  } else if (infix.kind == Kind::kLike || infix.kind == Kind::kIlike) {
    if (in_.Accept("ESCAPE")) Adopt(left, Operators(tighter));
  } else if (IsTemporal(infix.kind)) {
    CheckTemporal(left);
    const bool takes_within = infix.kind == Kind::kPrecedes && left.children[0].kind == Kind::kName;
    if (takes_within && in_.Accept("WITHIN")) {
      Adopt(left, Operators(tighter));
      left.integer = AcceptSteps(left.children.back()) ? 1 : 0;
    }
  }
}

void ExpressionParser::AfterIs(Expr& test) {
  test.negated = in_.Accept("NOT");
  if (in_.Accept("NULL") || in_.Accept("UNKNOWN")) {
    test.kind = Kind::kIsNull;
  } else if (in_.Accept("TRUE")) {
    test.kind = Kind::kIsTrue;
  } else if (in_.Accept("FALSE")) {
    test.kind = Kind::kIsFalse;
  } else if (in_.Accept("DISTINCT")) {
    test.kind = Kind::kIsDistinct;
    in_.Expect("FROM");
    Adopt(test, Operators(Tighter(Precedence::kIs)));
  } else {
    in_.Expected("NULL, TRUE, FALSE or DISTINCT FROM", {"NULL", "TRUE", "FALSE", "DISTINCT"});
  }
}

void ExpressionParser::CheckTemporal(const Expr& test) {
  const Kind left = test.children[0].kind;
  const bool takes_inputs = test.kind == Kind::kPrecedes || test.kind == Kind::kMeets;
  const bool suits = left == Kind::kPeriod || (takes_inputs && left == Kind::kName);
  if (suits && test.children[1].kind == left) return;
  in_.Fail(test.token, Cat(FindInfix(test.kind)->spelling, " needs ",
                           takes_inputs ? "the name of an input on each side, or " : "",
                           "PERIOD(start, end) on each side"));
}

void ExpressionParser::CheckPlaces(const Expr& expr, bool star_allowed, bool period_allowed) {
  if (expr.kind == Kind::kStar && !star_allowed) {
    in_.Fail(expr.token, "* can only be a whole column, or the argument of count(*)");
  } else if (expr.kind == Kind::kPeriod && !period_allowed) {
    in_.Fail(expr.token, "PERIOD can only be used with PRECEDES, MEETS, OVERLAPS or CONTAINS");
  }
  for (size_t i = 0; i < expr.children.size(); ++i) {
    const Expr& child = expr.children[i];
    // A bare star is made only where one belongs.
    CheckPlaces(child, child.children.empty(), IsTemporal(expr.kind) && i < 2);
  }
}

Expr ExpressionParser::Postfixed() {
  const Span first = in_.Peek().span;
  Expr expr = Primary();
  while (true) {
    if (in_.Accept(".")) {
      const bool star = in_.At("*");
      if (!star && !in_.At(Token::Kind::kWord) && !in_.At(Token::Kind::kQuotedName)) {
        in_.Expected("the name of a field");
      }
      Wrap(expr, star ? Kind::kStar : Kind::kField, in_.Peek().span);
      std::string name = in_.Take();
      if (!star) expr.text = std::move(name);
    } else if (in_.Accept("[")) {
      Wrap(expr, Kind::kIndex, in_.Last());
      do {
        Adopt(expr, Subscript());
      } while (in_.Accept(","));
      in_.Expect("]");
    } else if (in_.At("::") && (!in_subscript_ || IsTypeName(in_.Text(1)))) {
      in_.Skip();
      Wrap(expr, Kind::kCast, in_.Last());
      TypeName(expr);
    } else {
      return expr;
    }
    expr.span = in_.From(first);
  }
}

Expr ExpressionParser::Subscript() {
  const Cursor::Nested nested(in_);
  const bool outer = std::exchange(in_subscript_, true);
  const Span first = in_.Peek().span;
  const auto omitted = [&] { return Leaf(Kind::kOmitted); };
  const auto bound = [&] {
    const bool absent = in_.At(":") || in_.At("::") || in_.At(",") || in_.At("]");
    return absent ? omitted() : Operators(Precedence::kOr);
  };

  Expr expr = bound();
  if (in_.At(":") || in_.At("::")) {
    const bool no_stop = in_.At("::");
    in_.Skip();
    Wrap(expr, Kind::kSlice, in_.Last());
    Adopt(expr, no_stop ? omitted() : bound());
    Adopt(expr, no_stop || in_.Accept(":") ? bound() : omitted());
    expr.span = in_.From(first);
  } else if (expr.kind == Kind::kOmitted) {
    in_.Expected("an index or a slice");
  }
  in_subscript_ = outer;
  return expr;
}

void ExpressionParser::List(Expr& parent) {
  do {
    Adopt(parent, Enclosed());
  } while (in_.Accept(","));
}

Expr ExpressionParser::Leaf(Kind kind, std::string text) const {
  return {.kind = kind, .span = in_.Last(), .token = in_.Last(), .text = std::move(text)};
}

void ExpressionParser::Wrap(Expr& operand, Kind kind, Span token) {
  Expr parent{.kind = kind, .span = operand.span, .token = token};
  Adopt(parent, std::move(operand));
  operand = std::move(parent);
}

void ExpressionParser::Adopt(Expr& parent, Expr child) {
  parent.height = std::max(parent.height, static_cast<uint16_t>(child.height + 1));
  parent.children.push_back(std::move(child));
  if (parent.height > ast::kMaxHeight) {
    in_.Fail(parent.token,
             absl::ResourceExhaustedError(Cat("the expression is too deep; the limit is ",
                                              ast::kMaxHeight, " operators, one upon another")));
  }
}

}  // namespace dquob
