#include "query/over/calls.h"

#include <algorithm>
#include <cmath>
#include <string>
#include <string_view>
#include <utility>
#include <variant>

#include "absl/strings/ascii.h"
#include "base/status.h"
#include "query/aggregate/calls.h"
#include "query/expr/bind.h"
#include "query/expr/call_names.h"
#include "query/syntax/walk.h"

namespace dquob::over {
namespace {

using expr::Kind;
using expr::NodePtr;
using expr::ValueType;

struct Signature {
  std::string_view name;
  Function function;
  size_t least = 0;  // Arguments.
  size_t most = 0;
};

constexpr Signature kSignatures[] = {
    {"row_number", Function::kRowNumber},
    {"rank", Function::kRank},
    {"dense_rank", Function::kDenseRank},
    {"percent_rank", Function::kPercentRank},
    {"cume_dist", Function::kCumeDist},
    {"ntile", Function::kNtile, 1, 1},
    {"lag", Function::kShift, 1, 3},
    {"lead", Function::kShift, 1, 3},
    {"first_value", Function::kAggregate, 1, 1},
    {"last_value", Function::kAggregate, 1, 1},
    {"throttle", Function::kThrottle, 1, 1},
    {"changed", Function::kChanged, 1, 2},
};

class CallBinder {
 public:
  CallBinder(const ast::Expr& syntax, const Plan& stage, expr::Binder& rows,
             const expr::Scope& scope)
      : syntax_(syntax),
        inner_(syntax.kind == ast::Kind::kOver ? syntax.children[0] : syntax),
        bare_(expr::BareCall(syntax)),
        name_(absl::AsciiStrToLower(bare_.text)),
        stage_(stage),
        rows_(rows),
        scope_(scope),
        context_{scope.source} {}

  absl::StatusOr<BoundCall> Run() {
    const Signature* signature = std::ranges::find(kSignatures, name_, &Signature::name);
    if (expr::RoleOf(inner_, nullptr) == expr::CallRole::kAggregate) {
      DQUOB_RETURN_IF_ERROR(BindAggregate());
    } else if (signature != std::end(kSignatures)) {
      DQUOB_RETURN_IF_ERROR(BindOwn(*signature));
    } else {
      DQUOB_RETURN_IF_ERROR(rows_.BindValue(inner_).status());
      return context_.Error(bare_.token, name_, "() is neither an aggregate nor a window function");
    }
    if (call_.aggregate) {
      call_.function = Function::kAggregate;
      result_.type = call_.aggregate->type;
      result_.nullable = MayBeNull(*call_.aggregate);
    }
    return std::move(result_);
  }

 private:
  absl::Status BindAggregate() {
    DQUOB_ASSIGN_OR_RETURN(call_.aggregate, aggregate::BindCall(inner_, rows_, scope_));
    aggregate::Function& function = call_.aggregate->function;
    if (function == aggregate::Function::kFirst || function == aggregate::Function::kLast) {
      call_.aggregate->later_wins = function == aggregate::Function::kLast;
      function = aggregate::Function::kLeast;
    }
    return BindFrame();
  }

  absl::Status BindOwn(const Signature& signature) {
    const std::span<const ast::Expr> arguments = bare_.children;
    const Function function = call_.function = signature.function;
    if (arguments.size() < signature.least || arguments.size() > signature.most) {
      return context_.Error(bare_.span, name_, "() takes ", signature.least,
                            signature.least < signature.most ? Cat(" to ", signature.most) : "",
                            signature.most == 1 ? " argument" : " arguments", ", not ",
                            arguments.size());
    }
    if (&inner_ == &syntax_ && function < Function::kThrottle) {
      return context_.Error(bare_.span, name_, "() needs OVER after it; OVER () takes the rows in ",
                            "the order of publication");
    }
    const bool picks = function == Function::kShift || function == Function::kAggregate;
    if (&inner_ != &bare_ || (bare_.integer & ~(picks ? ast::kIgnoreNulls : 0)) != 0) {
      return context_.Error(inner_.span, name_, "() takes no DISTINCT, FILTER or inner ORDER BY",
                            picks ? "" : ", nor IGNORE NULLS");
    }
    if (picks) return BindPick();
    const bool is_share = function == Function::kPercentRank || function == Function::kCumeDist;
    result_.type = ValueType::Of(is_share ? Kind::kDouble : Kind::kInt);
    if (function >= Function::kThrottle) result_.type = ValueType::Of(Kind::kBool);
    if (function == Function::kChanged) return BindChanged();
    if (arguments.empty()) return absl::OkStatus();
    const bool is_length = function == Function::kThrottle;
    DQUOB_ASSIGN_OR_RETURN(call_.amount, BindAmount(arguments[0], is_length, is_length ? 0 : 1));
    return absl::OkStatus();
  }

  absl::StatusOr<int64_t> BindAmount(const ast::Expr& syntax, bool is_length, int64_t least) const {
    if (AnyPart(syntax, [](const ast::Expr& part) { return part.kind == ast::Kind::kName; })) {
      return context_.Error(syntax.span, "this must be a constant or a parameter");
    }
    DQUOB_ASSIGN_OR_RETURN(const Parameter value,
                           is_length ? BindLength(syntax, scope_, /*takes_steps=*/false)
                                     : BindConstant(syntax, scope_, Kind::kInt));
    const int64_t* amount = std::get_if<int64_t>(&value);
    if (amount != nullptr && *amount >= least) return *amount;
    return context_.Error(syntax.span, "this must be ", least, " or more");
  }

  absl::Status BindPick() {
    const std::span<const ast::Expr> arguments = bare_.children;
    const std::string who = Cat(name_, "()");
    DQUOB_ASSIGN_OR_RETURN(NodePtr value, rows_.BindValue(arguments[0]));
    DQUOB_RETURN_IF_ERROR(aggregate::CheckKeepable(*value, who, *scope_.source));
    const aggregate::Call pick{.function = aggregate::Function::kLeast,
                               .arguments = {value},
                               .skips_null = bare_.integer != 0,
                               .later_wins = name_ != "first_value",
                               .type = value->type};
    if (call_.function == Function::kAggregate) {
      call_.aggregate = pick;
      return BindFrame();
    }
    if (pick.skips_null) {
      if (name_ != "lag" || arguments.size() > 1) {
        return context_.Error(bare_.span, "IGNORE NULLS is for lag(x), first_value and last_value");
      }
      call_.aggregate = pick;
      call_.frame = {.by_range = false, .to = {.offset = -1}};
      return absl::OkStatus();
    }
    int64_t distance = 1;
    if (arguments.size() > 1) {
      DQUOB_ASSIGN_OR_RETURN(distance, BindAmount(arguments[1], /*is_length=*/false, 0));
    }
    call_.amount = name_ == "lag" ? -distance : distance;
    call_.arguments = {value, MakeConstant(value->type, expr::Value())};
    if (arguments.size() == 3) {
      DQUOB_ASSIGN_OR_RETURN(call_.arguments[1], rows_.Bind(arguments[2], context_));
      DQUOB_RETURN_IF_ERROR(Unify(context_, call_.arguments, who).status());
      for (const NodePtr& one : call_.arguments) {
        DQUOB_RETURN_IF_ERROR(aggregate::CheckKeepable(*one, who, *scope_.source));
      }
    }
    result_.type = call_.arguments[0]->type;
    result_.nullable = true;
    return absl::OkStatus();
  }

  absl::Status BindChanged() {
    DQUOB_ASSIGN_OR_RETURN(const NodePtr value, rows_.BindValue(bare_.children[0]));
    const Kind kind = value->kind();
    const bool has_delta = bare_.children.size() == 2;
    if (has_delta ? !IsNumber(kind) && !IsTemporal(kind) : !IsComparable(kind)) {
      return context_.Error(value->span, "changed() needs a number", has_delta ? "" : ", text",
                            " or time here, but this is ", value->type.Describe());
    }
    call_.arguments = {value};
    if (!has_delta) return absl::OkStatus();
    const expr::Context free = context_.Freed();
    DQUOB_ASSIGN_OR_RETURN(NodePtr delta, rows_.Bind(bare_.children[1], free));
    if (IsTemporal(kind) || delta->kind() == Kind::kDuration) {
      DQUOB_ASSIGN_OR_RETURN(delta, ExpectLength(free, delta, "changed()", /*takes_steps=*/false));
    } else if (!IsIntegral(delta->kind()) || delta->op == expr::Op::kConstant) {
      // A parameter's type may not depend on its value.
      DQUOB_ASSIGN_OR_RETURN(delta, Expect(free, delta, Kind::kDouble, "changed()"));
    }
    call_.arguments.push_back(std::move(delta));
    return absl::OkStatus();
  }

  absl::Status BindFrame() {
    Frame& frame = call_.frame;
    const ast::Expr& syntax = syntax_.children[3];
    if (syntax.kind == ast::Kind::kFrame) {
      frame.by_range = syntax.text == "RANGE";
      DQUOB_ASSIGN_OR_RETURN(frame.from, BindEdge(syntax.children[0]));
      DQUOB_ASSIGN_OR_RETURN(frame.to, BindEdge(syntax.children[1]));
    }
    if (!stage_.order.empty()) return absl::OkStatus();
    // With no order, every row is in the RANGE of every other. The default is the rows so far.
    if (syntax.kind == ast::Kind::kFrame && frame.by_range)
      frame.from = frame.to = {.unbounded = true};
    frame.by_range = false;
    return absl::OkStatus();
  }

  absl::StatusOr<Edge> BindEdge(const ast::Expr& syntax) const {
    const auto end = static_cast<ast::FrameEnd>(syntax.integer);
    if (syntax.children.empty()) return Edge{.unbounded = end != ast::FrameEnd::kCurrentRow};
    const ast::Expr& distance = syntax.children[0];
    const int sign = end == ast::FrameEnd::kPreceding ? -1 : 1;
    bool is_length = false;
    if (call_.frame.by_range) {
      const Kind kind = stage_.order.size() == 1 ? stage_.order[0].value->kind() : Kind::kNull;
      if (!IsNumber(kind) && !IsTemporal(kind)) {
        return context_.Error(syntax.span,
                              "a RANGE with a distance needs an ORDER BY of one number ",
                              "or time, such as _time");
      }
      if (IsFloating(kind)) return BindRealEdge(distance, sign);
      // An integer may count nanoseconds.
      is_length = IsTemporal(kind) || BindLength(distance, scope_, /*takes_steps=*/false).ok();
    }
    DQUOB_ASSIGN_OR_RETURN(const int64_t amount, BindAmount(distance, is_length, 0));
    return Edge{.offset = sign * amount};
  }

  absl::StatusOr<Edge> BindRealEdge(const ast::Expr& distance, int sign) const {
    DQUOB_ASSIGN_OR_RETURN(const Parameter value, BindConstant(distance, scope_, Kind::kDouble));
    const double* real = std::get_if<double>(&value);
    if (real != nullptr && *real >= 0 && std::isfinite(*real)) return Edge{.real = sign * *real};
    return context_.Error(distance.span, "this must be 0 or more, and finite");
  }

  const ast::Expr& syntax_;
  const ast::Expr& inner_;  // What stands before OVER.
  const ast::Expr& bare_;
  const std::string name_;
  const Plan& stage_;
  expr::Binder& rows_;
  const expr::Scope& scope_;
  const expr::Context context_;
  BoundCall result_;
  Call& call_ = result_.call;
};

}  // namespace

absl::StatusOr<BoundCall> BindCall(const ast::Expr& syntax, const Plan& stage, expr::Binder& rows,
                                   const expr::Scope& scope) {
  return CallBinder(syntax, stage, rows, scope).Run();
}

}  // namespace dquob::over
