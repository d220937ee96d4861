#include "query/aggregate/calls.h"

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "absl/strings/ascii.h"
#include "base/status.h"
#include "query/aggregate/bind_arrays.h"
#include "query/expr/bind.h"
#include "query/expr/call_names.h"
#include "query/expr/optimiser.h"
#include "query/expr/projection.h"

namespace dquob::aggregate {
namespace {

using expr::Kind;
using expr::NodePtr;
using expr::Op;
using expr::ValueType;

// What an aggregate's first argument may be.
enum class Takes : uint8_t {
  kAddend,
  kMeasure,
  kQuantity,
  kNumber,
  kKey,
  kAnything,
  kCondition,
  kPrintable,
};

struct Signature {
  std::string_view name;
  Function function;
  Takes takes;
};

constexpr Signature kSignatures[] = {
    {"any_value", Function::kLeast, Takes::kAnything},
    {"approx_count_distinct", Function::kApproxDistinct, Takes::kKey},
    {"approx_quantile", Function::kApproxQuantile, Takes::kQuantity},
    {"arg_max", Function::kGreatest, Takes::kAnything},
    {"arg_min", Function::kLeast, Takes::kAnything},
    {"argmax", Function::kGreatest, Takes::kAnything},
    {"argmin", Function::kLeast, Takes::kAnything},
    {"array_agg", Function::kList, Takes::kKey},
    {"assemble", Function::kAssemble, Takes::kAnything},
    {"avg", Function::kAvg, Takes::kMeasure},
    {"bool_and", Function::kMin, Takes::kCondition},
    {"bool_or", Function::kMax, Takes::kCondition},
    {"corr", Function::kCorr, Takes::kNumber},
    {"count", Function::kCount, Takes::kAnything},
    {"count_if", Function::kCountIf, Takes::kCondition},
    {"countif", Function::kCountIf, Takes::kCondition},
    {"covar_pop", Function::kCovariancePop, Takes::kNumber},
    {"covar_samp", Function::kCovariance, Takes::kNumber},
    {"favg", Function::kAvg, Takes::kMeasure},
    {"first", Function::kFirst, Takes::kAnything},
    {"fsum", Function::kSum, Takes::kAddend},
    {"group_concat", Function::kStringAgg, Takes::kPrintable},
    {"last", Function::kLast, Takes::kAnything},
    {"list", Function::kList, Takes::kKey},
    {"listagg", Function::kStringAgg, Takes::kPrintable},
    {"max", Function::kMax, Takes::kKey},
    {"max_by", Function::kGreatest, Takes::kAnything},
    {"mean", Function::kAvg, Takes::kMeasure},
    {"median", Function::kQuantileCont, Takes::kKey},
    {"min", Function::kMin, Takes::kKey},
    {"min_by", Function::kLeast, Takes::kAnything},
    {"quantile", Function::kQuantileDisc, Takes::kKey},
    {"quantile_cont", Function::kQuantileCont, Takes::kQuantity},
    {"quantile_disc", Function::kQuantileDisc, Takes::kKey},
    {"stddev", Function::kStddev, Takes::kQuantity},
    {"stddev_pop", Function::kStddevPop, Takes::kQuantity},
    {"stddev_samp", Function::kStddev, Takes::kQuantity},
    {"string_agg", Function::kStringAgg, Takes::kPrintable},
    {"sum", Function::kSum, Takes::kAddend},
    {"var_pop", Function::kVariancePop, Takes::kNumber},
    {"var_samp", Function::kVariance, Takes::kNumber},
    {"variance", Function::kVariance, Takes::kNumber},
};

// What the argument should have been; empty if `kind` will do.
std::string_view Wanted(Takes takes, Kind kind) {
  const bool is_scalar = kind < Kind::kText;
  switch (takes) {
    case Takes::kAddend:
      return is_scalar && kind != Kind::kTimestamp ? "" : "a number, duration or condition";
    case Takes::kMeasure:
      return is_scalar ? "" : "a number, time or condition";
    case Takes::kQuantity:
      return is_scalar && kind != Kind::kBool ? "" : "a number or time";
    case Takes::kNumber:
      return IsNumber(kind) || kind == Kind::kNull ? "" : "a number";
    case Takes::kKey:
      return IsComparable(kind) ? "" : "a number, text or time";
    default:
      return "";
  }
}

// Whether its value lies in the record of an input, and so lives as long as that does.
bool IsInRecord(const expr::Node& node) {
  const bool descends = node.op == Op::kField || node.op == Op::kMember || node.op == Op::kElement;
  if (descends) return IsInRecord(*node.children[0]);
  return node.op == Op::kInput || node.op == Op::kSupplied;
}

// A vector of `element`, as the one field of a schema's root.
absl::StatusOr<ValueType> ListOf(const ValueType& element) {
  Type stored = element.stored;
  stored.element = std::exchange(stored.base, BaseType::kVector);
  const expr::Column column{"list",
                            expr::MakeSupplied(0, ValueType::Stored(element.schema, stored))};
  DQUOB_ASSIGN_OR_RETURN(const Schema schema, expr::Projection::SchemaOf({&column, 1}));
  return ValueType::Stored(schema, ModelOf(schema).root_table().fields[0].type);
}

absl::StatusOr<ValueType> ResultType(Function function, const ValueType& argument) {
  const Kind kind = argument.kind;
  switch (function) {
    case Function::kCount:
    case Function::kCountIf:
    case Function::kCountValues:
    case Function::kApproxDistinct:
      return ValueType::Of(Kind::kInt);
    case Function::kSum:
      if (kind == Kind::kInt) return WithUnitOf(argument, ValueType::Of(kind));
      if (kind == Kind::kUint || kind == Kind::kDuration) return ValueType::Of(kind);
      return ValueType::Of(IsFloating(kind) ? Kind::kDouble : Kind::kInt);
    case Function::kAvg:
      return ValueType::Of(IsTemporal(kind) ? kind : Kind::kDouble);
    case Function::kQuantileCont:
      return ValueType::Of(IsTemporal(kind) || kind == Kind::kFloat ? kind : Kind::kDouble);
    case Function::kApproxQuantile:
      return ValueType::Of(kind);
    case Function::kList:
      return ListOf(argument);
    default:
      if (function < Function::kStddev || function > Function::kCovariancePop) return argument;
      return ValueType::Of(IsTemporal(kind) ? Kind::kDuration : Kind::kDouble);
  }
}

// Whether `value`, which may be open, is not NULL.
expr::Bound IsPresent(const expr::Context& context, const NodePtr& value) {
  expr::Nodes tests;
  for (const NodePtr& one : value->op == Op::kAnyMember ? value->children : expr::Nodes{value}) {
    DQUOB_ASSIGN_OR_RETURN(NodePtr settled, expr::Settle(context, one));
    tests.push_back(MakeLogic(Op::kNot, {MakeLogic(Op::kIsNull, {std::move(settled)})}));
  }
  return MakeLogic(Op::kOr, std::move(tests), value->span);
}

class CallBinder {
 public:
  CallBinder(const ast::Expr& syntax, expr::Binder& rows, const expr::Scope& scope)
      : syntax_(syntax),
        bare_(expr::BareCall(syntax)),
        name_(absl::AsciiStrToLower(bare_.text)),
        signature_(*std::ranges::find(kSignatures, name_, &Signature::name)),
        rows_(rows),
        scope_(scope),
        context_{scope.source},
        call_{.function = signature_.function,
              .distinct = (bare_.integer & ast::kDistinctValues) != 0} {}

  absl::StatusOr<Call> Run() {
    DQUOB_RETURN_IF_ERROR(call_.function == Function::kCount      ? BindCount()
                          : call_.function == Function::kAssemble ? BindBlock()
                                                                  : BindArguments());
    const ast::Expr* inner = &syntax_;
    if (inner->kind == ast::Kind::kFilter) {
      DQUOB_ASSIGN_OR_RETURN(call_.filter, rows_.BindCondition(inner->children[1]));
      inner = inner->children.data();
    }
    if (inner->kind == ast::Kind::kOrdered) DQUOB_RETURN_IF_ERROR(BindOrder(*inner));
    DQUOB_RETURN_IF_ERROR(BindIgnoreNulls());
    if (call_.distinct) DQUOB_RETURN_IF_ERROR(CheckDistinct());
    if (call_.function == Function::kAssemble || IsTotalOfArrays(*call_.arguments[0])) {
      DQUOB_RETURN_IF_ERROR(call_.function == Function::kAssemble
                                ? BindAssembly(context_, call_)
                                : BindArrayTotal(context_, Cat(name_, "()"), call_));
      return std::move(call_);
    }
    absl::StatusOr<ValueType> type = ResultType(call_.function, call_.arguments[0]->type);
    DQUOB_RETURN_IF_ERROR(scope_.source->At(syntax_.span, type.status()));
    call_.type = *std::move(type);
    return std::move(call_);
  }

 private:
  absl::Status CheckCount(size_t least, size_t most) const {
    const size_t count = bare_.children.size();
    if (count >= least && count <= most) return absl::OkStatus();
    const bool compares = (name_ == "min" || name_ == "max") && count > 1;
    return context_.Error(bare_.span, name_, "() takes ", least < most ? "one or " : "",
                          most == 1 ? "one argument" : "two arguments",
                          compares ? "; use least() or greatest()" : "");
  }

  absl::Status BindCount() {
    NodePtr& value = call_.arguments.emplace_back();
    if (bare_.children.empty() || bare_.children[0].kind == ast::Kind::kStar) {
      value = MakeConstant(ValueType::Of(Kind::kBool), expr::Value::Bool(true));
      return absl::OkStatus();
    }
    DQUOB_RETURN_IF_ERROR(CheckCount(1, 1));
    DQUOB_ASSIGN_OR_RETURN(value, rows_.Bind(bare_.children[0], context_));
    if (call_.distinct) call_.function = Function::kCountValues;
    DQUOB_ASSIGN_OR_RETURN(value,
                           call_.distinct ? Settle(context_, value) : IsPresent(context_, value));
    return absl::OkStatus();
  }

  bool IsTotalOfArrays(const expr::Node& argument) const {
    return call_.function >= Function::kSum && call_.function <= Function::kMax &&
           IsSequence(argument.kind());
  }

  absl::Status BindBlock() {
    if (bare_.children.size() != 3) {
      return context_.Error(bare_.span, "assemble() takes a block, its start and the whole shape");
    }
    for (const ast::Expr& argument : bare_.children) {
      DQUOB_ASSIGN_OR_RETURN(call_.arguments.emplace_back(), rows_.BindValue(argument));
    }
    return absl::OkStatus();
  }

  expr::Bound BindArgument(const ast::Expr& syntax) {
    const std::string who = Cat(name_, "()");
    DQUOB_ASSIGN_OR_RETURN(NodePtr value, rows_.Bind(syntax, context_));
    if (signature_.takes == Takes::kCondition) return Expect(context_, value, Kind::kBool, who);
    if (signature_.takes == Takes::kPrintable) return ExpectPrintable(context_, value, who);
    DQUOB_ASSIGN_OR_RETURN(value, signature_.takes < Takes::kKey && value->kind() == Kind::kOpen
                                      ? Beside(context_, value, ValueType::Of(Kind::kDouble))
                                      : Settle(context_, value));
    if (IsTotalOfArrays(*value)) return value;
    const std::string_view wanted = Wanted(signature_.takes, value->kind());
    if (wanted.empty()) {
      DQUOB_RETURN_IF_ERROR(CheckKeepable(*value, who, *scope_.source));
      return value;
    }
    return context_.Error(syntax.span, who, " needs ", wanted, ", but this is ",
                          value->type.Describe());
  }

  absl::Status BindArguments() {
    const Function function = call_.function;
    const bool pairs = function >= Function::kCorr && function <= Function::kCovariancePop;
    const bool picks_by = function >= Function::kLeast && function <= Function::kGreatest;
    const bool is_quantile =
        function >= Function::kQuantileCont && function <= Function::kApproxQuantile;
    const bool has_two =
        (pairs || picks_by || is_quantile) && name_ != "any_value" && name_ != "median";
    DQUOB_RETURN_IF_ERROR(
        CheckCount(has_two ? 2 : 1, has_two || function == Function::kStringAgg ? 2 : 1));
    DQUOB_ASSIGN_OR_RETURN(call_.arguments.emplace_back(), BindArgument(bare_.children[0]));
    call_.skips_null = picks_by;
    call_.fraction = 0.5;
    call_.separator = ",";
    const ValueType& type = call_.arguments[0]->type;
    if (name_ == "median" &&
        (type.kind == Kind::kText || type.kind == Kind::kBool || type.enumeration() != nullptr)) {
      call_.function = Function::kQuantileDisc;
    }
    if (bare_.children.size() == 1) return absl::OkStatus();

    const ast::Expr& second = bare_.children[1];
    if (is_quantile) return BindFraction(second);
    if (pairs) {
      DQUOB_ASSIGN_OR_RETURN(call_.arguments.emplace_back(), BindArgument(second));
      return absl::OkStatus();
    }
    if (picks_by) {
      call_.skips_null_key = true;
      DQUOB_ASSIGN_OR_RETURN(call_.order.emplace_back().value, rows_.BindValue(second));
      return CheckKey(*call_.order[0].value, *scope_.source);
    }
    DQUOB_ASSIGN_OR_RETURN(const Parameter separator, BindConstant(second, scope_, Kind::kText));
    const std::string* text = std::get_if<std::string>(&separator);
    if (text == nullptr) return context_.Error(second.span, "the separator cannot be NULL");
    call_.separator = *text;
    return absl::OkStatus();
  }

  absl::Status BindFraction(const ast::Expr& syntax) {
    if (syntax.kind == ast::Kind::kList) {
      return context_.Error(syntax.span, name_, "() takes one fraction; call it once for each");
    }
    DQUOB_ASSIGN_OR_RETURN(const Parameter value, BindConstant(syntax, scope_, Kind::kDouble));
    const double* fraction = std::get_if<double>(&value);
    if (fraction == nullptr || !(*fraction >= 0 && *fraction <= 1)) {
      return context_.Error(syntax.span, "a quantile needs a fraction from 0 to 1, such as 0.95");
    }
    call_.fraction = *fraction;
    return absl::OkStatus();
  }

  absl::Status BindOrder(const ast::Expr& ordered) {
    if (call_.function == Function::kAssemble) {
      return context_.Error(ordered.token, "assemble() does not take ORDER BY");
    }
    DQUOB_ASSIGN_OR_RETURN(
        const std::vector<SortKey> keys,
        BindSortKeys(std::span(ordered.children).subspan(1), rows_, *scope_.source));
    if (call_.function == Function::kFirst) call_.function = Function::kLeast;
    if (call_.function == Function::kLast) {
      call_.function = Function::kGreatest;
      call_.later_wins = true;
    }
    const bool picks = call_.function == Function::kLeast || call_.function == Function::kGreatest;
    // The others give the same in any order.
    if (!picks && call_.function < Function::kStringAgg) return absl::OkStatus();
    for (SortKey key : keys) {
      // Among the rows that share the greatest key, arg_max takes the first.
      const bool inverts = call_.function == Function::kGreatest && !call_.later_wins;
      key.descending ^= inverts;
      key.nulls_first ^= inverts;
      call_.order.push_back(std::move(key));
    }
    return absl::OkStatus();
  }

  absl::Status BindIgnoreNulls() {
    if ((bare_.integer & ast::kIgnoreNulls) == 0) return absl::OkStatus();
    if (call_.function < Function::kFirst || call_.function > Function::kGreatest) {
      return context_.Error(bare_.span, name_, "() does not take IGNORE NULLS");
    }
    call_.skips_null = true;
    return absl::OkStatus();
  }

  absl::Status CheckDistinct() {
    const NodePtr& value = call_.arguments[0];
    const bool picks = call_.function >= Function::kFirst && call_.function <= Function::kGreatest;
    if (picks || call_.arguments.size() > 1) {
      return context_.Error(bare_.span, name_, "() does not take DISTINCT");
    }
    for (const SortKey& key : call_.order) {
      if (Same(*key.value, *value)) continue;
      return context_.Error(key.value->span,
                            "with DISTINCT, ORDER BY can hold only the argument, which for "
                            "string_agg() must then be text");
    }
    return CheckKey(*value, *scope_.source);
  }

  const ast::Expr& syntax_;
  const ast::Expr& bare_;
  const std::string name_;
  const Signature& signature_;
  expr::Binder& rows_;
  const expr::Scope& scope_;
  const expr::Context context_;
  Call call_;
};

}  // namespace

absl::StatusOr<Call> BindCall(const ast::Expr& syntax, expr::Binder& rows,
                              const expr::Scope& scope) {
  return CallBinder(syntax, rows, scope).Run();
}

bool MayBeNull(const Call& call) {
  return call.function != Function::kCount && call.function != Function::kCountValues &&
         call.function != Function::kApproxDistinct;
}

void Optimise(Call& call) {
  for (NodePtr& argument : call.arguments) argument = expr::Optimise(argument);
  for (SortKey& key : call.order) key.value = expr::Optimise(key.value);
  if (call.filter) call.filter = expr::Optimise(call.filter);
}

absl::Status CheckKeepable(const expr::Node& value, std::string_view who, const Source& source) {
  if (IsComparable(value.kind()) || IsInRecord(value)) return absl::OkStatus();
  return source.Error(
      value.span, who,
      " needs a number, text or time, or a plain path to anything else, but this is ",
      value.type.Describe());
}

absl::Status CheckKey(const expr::Node& value, const Source& source) {
  if (IsComparable(value.kind())) return absl::OkStatus();
  return source.Error(value.span, value.type.Describe(),
                      " cannot be a key; use a field or element of it");
}

absl::StatusOr<std::vector<SortKey>> BindSortKeys(std::span<const ast::Expr> keys,
                                                  expr::Binder& rows, const Source& source) {
  std::vector<SortKey> bound;
  for (const ast::Expr& key : keys) {
    DQUOB_ASSIGN_OR_RETURN(NodePtr value, rows.BindValue(key.children[0]));
    DQUOB_RETURN_IF_ERROR(CheckKey(*value, source));
    bound.push_back({std::move(value), key.negated, key.integer != 0});
  }
  return bound;
}

}  // namespace dquob::aggregate
