#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/ascii.h"
#include "base/status.h"
#include "query/syntax/grammar.h"
#include "query/syntax/lexer.h"
#include "query/syntax/literals.h"
#include "query/syntax/printer.h"

namespace dquob {
namespace {

using ast::Expr;
using ast::Kind;

constexpr std::string_view kFrameEnds[] = {"UNBOUNDED PRECEDING", " PRECEDING", "CURRENT ROW",
                                           " FOLLOWING", "UNBOUNDED FOLLOWING"};

bool IsNumber(const Expr& expr) {
  return expr.kind == Kind::kInteger || expr.kind == Kind::kReal || expr.kind == Kind::kDuration;
}

Precedence PrecedenceOf(const Expr& expr) {
  if (const Infix* infix = FindInfix(expr.kind)) return infix->precedence;
  if (expr.kind == Kind::kNot) return Precedence::kNot;
  if (expr.kind == Kind::kBitNot) return Precedence::kBits;
  // Even without a sign, a number cannot be followed by a dot.
  return expr.kind == Kind::kNegate || IsNumber(expr) ? Precedence::kSign : Precedence::kPrimary;
}

class ExpressionPrinter {
 public:
  explicit ExpressionPrinter(std::string& out) : out_(out) {}

  // In parentheses if it binds more loosely than `loosest`.
  void Write(const Expr& expr, Precedence loosest = Precedence::kOr) {
    const bool enclose = PrecedenceOf(expr) < loosest;
    if (enclose) out_ += '(';
    if (const Infix* infix = FindInfix(expr.kind)) {
      Operator(expr, *infix);
    } else if (expr.children.empty()) {
      out_ += Leaf(expr);
    } else {
      Compound(expr);
    }
    if (enclose) out_ += ')';
  }

 private:
  static std::string Leaf(const Expr& expr) {
    switch (expr.kind) {
      case Kind::kNull:
        return "NULL";
      case Kind::kBool:
        return expr.integer != 0 ? "TRUE" : "FALSE";
      case Kind::kString:
        return Quote(expr.text, '\'');
      case Kind::kTimestamp:
        return "TIMESTAMP " + Quote(expr.text, '\'');
      case Kind::kDate:
        return "DATE " + Quote(expr.text, '\'');
      case Kind::kDuration:
        return PrintDuration(expr.integer);
      case Kind::kParameter:
        return "$" + expr.text;
      case Kind::kList:
        return "[]";
      case Kind::kName:
        return PrintName(expr.text);
      case Kind::kStar:
        return "*";
      case Kind::kCall:
        return absl::AsciiStrToLower(expr.text) + "()";
      case Kind::kFrameEnd:
        return std::string(kFrameEnds[expr.integer]);
      default:
        return expr.text;
    }
  }

  void Compound(const Expr& expr) {
    const std::span<const Expr> children = expr.children;
    switch (expr.kind) {
      case Kind::kList:
        List("[", children, "]");
        break;
      case Kind::kField:
      case Kind::kStar:
        Write(children[0], Precedence::kPrimary);
        out_ += expr.kind == Kind::kStar ? ".*" : "." + PrintName(expr.text);
        break;
      case Kind::kIndex:
        Write(children[0], Precedence::kPrimary);
        List("[", children.subspan(1), "]");
        break;
      case Kind::kSlice:
        Slice(children);
        break;
      case Kind::kCall:
        Call(expr, {});
        break;
      case Kind::kOrdered:
        Call(children[0], children.subspan(1));
        break;
      case Kind::kFilter:
        Write(children[0]);
        List(" FILTER (WHERE ", children.subspan(1), ")");
        break;
      case Kind::kOver:
        Over(children);
        break;
      case Kind::kNamed:
        out_ += PrintName(expr.text) + " => ";
        Write(children[0]);
        break;
      case Kind::kSortKey:
        Write(children[0]);
        out_ += Cat(expr.negated ? " DESC" : "", expr.integer != 0 ? " NULLS FIRST" : "");
        break;
      case Kind::kFrame:
        After(expr.text + " BETWEEN ", children[0]);
        After(" AND ", children[1]);
        break;
      case Kind::kFrameEnd:
        // A field called `unbounded` must not pass for the word.
        List(children[0].kind <= Kind::kParameter ? "" : "(", children,
             children[0].kind <= Kind::kParameter ? "" : ")");
        out_ += kFrameEnds[expr.integer];
        break;
      case Kind::kPeriod:
        List("PERIOD(", children, ")");
        break;
      case Kind::kCast:
        After("CAST(", children[0]);
        out_ += Cat(" AS ", expr.text, ")");
        break;
      case Kind::kNegate:
        After("-", children[0], Precedence::kPrimary);
        break;
      case Kind::kBitNot:
        After("~", children[0], Precedence::kSign);
        break;
      case Kind::kNot:
        After("NOT ", children[0], Precedence::kNot);
        break;
      default:
        Case(expr);
    }
  }

  void Operator(const Expr& expr, const Infix& infix) {
    const std::span<const Expr> children = expr.children;
    const Precedence tighter = Tighter(infix.precedence);
    const bool chains = infix.precedence >= Precedence::kBits || infix.precedence < Precedence::kIs;
    Write(children[0], chains ? infix.precedence : tighter);
    if (infix.precedence == Precedence::kIs) {
      out_ += expr.negated ? " IS NOT " : " IS ";
      if (expr.kind == Kind::kIsNull) out_ += "NULL";
      if (expr.kind == Kind::kIsTrue) out_ += "TRUE";
      if (expr.kind == Kind::kIsFalse) out_ += "FALSE";
      if (expr.kind == Kind::kIsDistinct) After("DISTINCT FROM ", children[1], tighter);
      return;
    }
    std::string separator = Cat(expr.negated ? " NOT " : " ", infix.spelling, " ");
    if (expr.kind == Kind::kIn) {
      List(separator + "(", children.subspan(1), ")");
      return;
    }
    for (const Expr& operand : children.subspan(1)) {
      After(separator, operand, tighter);
      if (expr.kind == Kind::kBetween) separator = " AND ";
      if (expr.kind == Kind::kLike || expr.kind == Kind::kIlike) separator = " ESCAPE ";
      if (expr.kind == Kind::kPrecedes) separator = " WITHIN ";
    }
    if (expr.kind == Kind::kPrecedes && expr.integer != 0) out_ += " STEPS";
  }

  void Call(const Expr& call, std::span<const Expr> order) {
    out_ += absl::AsciiStrToLower(call.text);
    List((call.integer & ast::kDistinctValues) != 0 ? "(DISTINCT " : "(", call.children,
         (call.integer & ast::kIgnoreNulls) != 0 ? " IGNORE NULLS" : "");
    List(order.empty() ? "" : " ORDER BY ", order, ")");
  }

  void Over(std::span<const Expr> parts) {
    Write(parts[0]);
    out_ += " OVER (";
    const size_t begin = out_.size();
    const auto space = [&] { return out_.size() == begin ? "" : " "; };
    if (!parts[1].children.empty()) List("PARTITION BY ", parts[1].children, "");
    if (!parts[2].children.empty()) List(Cat(space(), "ORDER BY "), parts[2].children, "");
    if (parts[3].kind == Kind::kFrame) After(space(), parts[3]);
    out_ += ')';
  }

  void Slice(std::span<const Expr> bounds) {
    Write(bounds[0]);
    After(":", bounds[1]);
    if (bounds[2].kind == Kind::kOmitted) return;
    const size_t colon = out_.size();
    After(":", bounds[2]);
    // `a::long` would be a cast.
    const std::string_view step = std::string_view(out_).substr(colon + 1);
    const std::string_view word = step.substr(0, step.find_first_of(" .[("));
    if (bounds[1].kind == Kind::kOmitted && IsTypeName(word)) out_.insert(colon, " ");
  }

  void Case(const Expr& expr) {
    const std::span<const Expr> children = expr.children;
    size_t next = 0;
    out_ += "CASE";
    if (expr.kind == Kind::kCaseOf) After(" ", children[next++]);
    for (; next + 1 < children.size(); next += 2) {
      After(" WHEN ", children[next]);
      After(" THEN ", children[next + 1]);
    }
    if (children.back().kind != Kind::kNull) After(" ELSE ", children.back());
    out_ += " END";
  }

  void After(std::string_view text, const Expr& expr, Precedence loosest = Precedence::kOr) {
    out_ += text;
    Write(expr, loosest);
  }

  void List(std::string_view open, std::span<const Expr> items, std::string_view close) {
    out_ += open;
    for (size_t i = 0; i < items.size(); ++i) After(i == 0 ? "" : ", ", items[i]);
    out_ += close;
  }

  std::string& out_;
};

}  // namespace

std::string Print(const ast::Expr& expr) {
  std::string text;
  ExpressionPrinter(text).Write(expr);
  return text;
}

std::string PrintConjunct(const ast::Expr& expr) {
  std::string text;
  ExpressionPrinter(text).Write(expr, Precedence::kAnd);
  return text;
}

std::string PrintName(std::string_view name) {
  return IsWord(name) && !IsReserved(name) ? std::string(name) : Quote(name, '"');
}

}  // namespace dquob
