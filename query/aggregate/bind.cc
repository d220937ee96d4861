#include "query/aggregate/bind.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>
#include <variant>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "base/status.h"
#include "query/aggregate/calls.h"
#include "query/aggregate/shapes.h"
#include "query/expr/bind.h"
#include "query/expr/binder.h"
#include "query/expr/casts.h"
#include "query/expr/names.h"
#include "query/expr/optimiser.h"
#include "query/script.h"
#include "query/syntax/printer.h"
#include "schemas/model.h"

namespace dquob::aggregate {
namespace {

using expr::Bound;
using expr::Kind;
using expr::NodePtr;

// The most windows of a HOP that one row can be in. It is added to each.
constexpr int64_t kMaxOverlap = 4096;

bool HoldsAggregate(const ast::Expr& syntax) {
  return IsAggregateCall(syntax) || std::ranges::any_of(syntax.children, HoldsAggregate);
}

bool HoldsParameter(const ast::Expr& syntax) {
  return syntax.kind == ast::Kind::kParameter ||
         std::ranges::any_of(syntax.children, HoldsParameter);
}

// A parameter that is a key by itself is text. A condition may read that as a number or a time too.
NodePtr AsAnyScalar(const NodePtr& text) {
  return expr::MakeAnyMember(
      {text, expr::MakeConversion(text, Kind::kDouble),
       expr::MakeConversion(text, Kind::kTimestamp), expr::MakeConversion(text, Kind::kDuration)},
      text->span);
}

// The slot of `window_start` or `window_end`, if `syntax` is one of those words.
std::optional<size_t> WindowSlot(const ast::Expr& syntax) {
  if (syntax.kind != ast::Kind::kName) return std::nullopt;
  if (absl::EqualsIgnoreCase(syntax.text, "window_start")) return kWindowStartSlot;
  if (absl::EqualsIgnoreCase(syntax.text, "window_end")) return kWindowEndSlot;
  return std::nullopt;
}

NodePtr Supplied(size_t slot, const expr::ValueType& type, bool nullable, bool reads_time,
                 Span span) {
  auto node = std::make_shared<expr::Node>(*expr::MakeSupplied(slot, type, span));
  node->facts.reads_time = node->own_facts.reads_time = reads_time;
  node->nullable = nullable;
  return node;
}

absl::StatusOr<Grid> BindGrid(const ast::GroupWindow& window, const expr::Scope& scope) {
  const auto bind = [&](const ast::Expr& syntax) -> absl::StatusOr<int64_t> {
    DQUOB_ASSIGN_OR_RETURN(const Parameter value,
                           window.steps ? expr::BindConstant(syntax, scope, Kind::kInt)
                                        : expr::BindLength(syntax, scope, /*takes_steps=*/true));
    const int64_t* length = std::get_if<int64_t>(&value);
    if (length != nullptr && *length > 0) return *length;
    return scope.source->Error(syntax.span, "a window's size and slide must be greater than zero");
  };
  Grid grid{.steps = window.steps};
  DQUOB_ASSIGN_OR_RETURN(grid.size, bind(window.size));
  DQUOB_ASSIGN_OR_RETURN(grid.slide, window.slide ? bind(*window.slide) : grid.size);
  const int64_t overlap = (grid.size - 1) / grid.slide + 1;
  if (overlap <= kMaxOverlap) return grid;
  return scope.source->At(window.span,
                          absl::ResourceExhaustedError(Cat("each row would be in ", overlap,
                                                           " windows, which passes the limit of ",
                                                           kMaxOverlap, "; use a longer slide")));
}

class AggregateBinder {
 public:
  AggregateBinder(const ast::Select& select, const expr::Scope& scope)
      : select_(select), source_(*scope.source), rows_(scope), groups_(scope) {
    rows_.intercept = [this](const ast::Expr& syntax) { return InRow(syntax); };
    groups_.intercept = [this](const ast::Expr& syntax) { return InGroup(syntax); };
    for (const expr::ScopeInput& input : scope.inputs) {
      for (const Field& field : ModelOf(input.channel.schema).root_table().fields) {
        if (!field.deprecated) fields_.insert(absl::AsciiStrToLower(field.name));
      }
    }
    for (const ast::Column& column : select.columns) {
      if (column.alias) aliases_.emplace(absl::AsciiStrToLower(column.alias->text), &column.value);
    }
  }

  absl::StatusOr<BoundAggregate> Run(std::vector<expr::Column>& columns) {
    if (select_.group_window) {
      DQUOB_ASSIGN_OR_RETURN(plan_.grid, BindGrid(*select_.group_window, rows_));
    }
    for (const ast::Expr& key : select_.group_keys) DQUOB_RETURN_IF_ERROR(AddKey(key));
    DQUOB_ASSIGN_OR_RETURN(columns, BindList());
    if (select_.having) DQUOB_RETURN_IF_ERROR(BindHaving(*select_.having));
    if (rows_.optimise) {
      for (NodePtr& key : plan_.keys) key = expr::Optimise(key);
      for (Call& call : plan_.calls) call.argument = expr::Optimise(call.argument);
      if (plan_.having) plan_.having = expr::Optimise(plan_.having);
    }
    return BoundAggregate{.plan = plan_, .steps = Describe()};
  }

 private:
  bool IsField(const ast::Expr& name) const {
    return fields_.contains(absl::AsciiStrToLower(name.text));
  }

  // The column that `syntax` is the alias of, or null.
  const ast::Expr* Aliased(const ast::Expr& syntax) const {
    if (syntax.kind != ast::Kind::kName) return nullptr;
    const auto found = aliases_.find(absl::AsciiStrToLower(syntax.text));
    return found == aliases_.end() ? nullptr : found->second;
  }

  // Whether `syntax` cannot be a value of a row.
  bool OfGroup(const ast::Expr& syntax) const {
    return IsAggregateCall(syntax) ||
           ((WindowSlot(syntax) || (in_having_ && Aliased(syntax) != nullptr)) && !IsField(syntax));
  }

  // A key may give a column by its alias or position.
  absl::StatusOr<const ast::Expr*> Resolve(const ast::Expr& key) const {
    if (key.kind != ast::Kind::kInteger) {
      return Aliased(key) != nullptr && !IsField(key) ? Aliased(key) : &key;
    }
    size_t position = 0;
    if (absl::SimpleAtoi(key.text, &position) && position - 1 < select_.columns.size()) {
      return &select_.columns[position - 1].value;
    }
    return source_.Error(key.span, "a number in GROUP BY is a position in the select list, from 1 ",
                         "to ", select_.columns.size());
  }

  absl::Status AddKey(const ast::Expr& key) {
    DQUOB_ASSIGN_OR_RETURN(const ast::Expr* syntax, Resolve(key));
    // The window is part of every key already.
    if (plan_.grid && WindowSlot(*syntax) && (syntax != &key || !IsField(key))) {
      return absl::OkStatus();
    }
    if (HoldsAggregate(*syntax)) {
      return source_.Error(key.span, "an aggregate cannot be a key; to test it, use HAVING");
    }
    DQUOB_ASSIGN_OR_RETURN(NodePtr value, row_binder_.BindValue(*syntax));
    if (!IsComparable(value->kind())) {
      return source_.Error(key.span, value->type.Describe(),
                           " cannot be a key; use a field or element of it");
    }
    DQUOB_ASSIGN_OR_RETURN(const size_t shape, shapes_.NumberOf(*syntax));
    // A constant elsewhere in the query stays one, and still adapts to its context. A parameter is
    // none, since it can change while groups are open.
    const bool varies = value->facts.inputs != 0 || !value->facts.pure || HoldsParameter(*syntax);
    if (varies && !keys_.try_emplace(shape, plan_.keys.size()).second) return absl::OkStatus();
    plan_.keys.push_back(std::move(value));
    key_texts_.push_back(Print(*syntax));
    return absl::OkStatus();
  }

  absl::StatusOr<std::vector<expr::Column>> BindList() {
    DQUOB_ASSIGN_OR_RETURN(std::vector<expr::Column> columns,
                           expr::BindColumns(select_.columns, groups_));
    for (const expr::Column& column : columns) DQUOB_RETURN_IF_ERROR(CheckGrouped(*column.value));
    // A column's name depends on the field and input that it reads, which a supplied key hides.
    naming_ = true;
    DQUOB_ASSIGN_OR_RETURN(std::vector<expr::Column> named,
                           expr::BindColumns(select_.columns, groups_));
    naming_ = false;
    for (size_t i = 0; i < columns.size(); ++i) columns[i].name = std::move(named[i].name);
    return columns;
  }

  absl::Status BindHaving(const ast::Expr& having) {
    in_having_ = true;
    DQUOB_ASSIGN_OR_RETURN(plan_.having, having_binder_.BindCondition(having));
    return CheckGrouped(*plan_.having);
  }

  // Catches what reads a row without naming a field, as `*` and PRECEDES do.
  absl::Status CheckGrouped(const expr::Node& node) const {
    return node.facts.inputs == 0 ? absl::OkStatus() : Ungrouped(node.span);
  }

  absl::Status Ungrouped(Span span) const {
    return source_.Error(span, "'", source_.Text(span),
                         "' can differ between the rows of a group; ",
                         "add it to GROUP BY, or use an aggregate such as first()");
  }

  // For the parts of keys and arguments.
  Bound InRow(const ast::Expr& syntax) const {
    if (IsAggregateCall(syntax)) {
      return source_.Error(syntax.span, "aggregates cannot be nested; compute the inner one in a ",
                           "view");
    }
    if (!WindowSlot(syntax) || IsField(syntax)) return nullptr;
    return source_.Error(syntax.span, syntax.text,
                         plan_.grid ? " belongs to a group; use it outside aggregates and keys"
                                    : " needs TUMBLE or HOP in GROUP BY");
  }

  // For the parts of the select list and HAVING.
  Bound InGroup(const ast::Expr& syntax) {
    if (IsAggregateCall(syntax)) return AddCall(syntax);
    DQUOB_ASSIGN_OR_RETURN(const size_t shape, shapes_.NumberOf(syntax));
    if (const auto found = keys_.find(shape); found != keys_.end()) {
      const NodePtr& key = plan_.keys[found->second];
      if (naming_) return key;
      const NodePtr value = Supplied(kFirstKeySlot + found->second, key->type, key->nullable,
                                     key->facts.reads_time, syntax.span);
      return in_having_ && syntax.kind == ast::Kind::kParameter ? AsAnyScalar(value) : value;
    }
    if (const std::optional<size_t> slot = WindowSlot(syntax); slot && plan_.grid) {
      const Kind kind = plan_.grid->steps ? Kind::kInt : Kind::kTimestamp;
      return Supplied(*slot, expr::ValueType::Of(kind), /*nullable=*/false, /*reads_time=*/true,
                      syntax.span);
    }
    if (in_having_ && Aliased(syntax) != nullptr) return BindAlias(syntax);
    if (syntax.kind != ast::Kind::kName && !expr::Qualifier(rows_, syntax)) return nullptr;
    DQUOB_RETURN_IF_ERROR(InRow(syntax).status());
    return Ungrouped(syntax.span);
  }

  Bound BindAlias(const ast::Expr& alias) {
    in_having_ = false;
    Bound value = having_binder_.Bind(*Aliased(alias), {&source_});
    in_having_ = true;
    if (!value.ok() || (*value)->facts.pure) return value;
    return source_.Error(alias.span, "using this alias would call an impure function again; ",
                         "compute the column in a view");
  }

  Bound AddCall(const ast::Expr& syntax) {
    const auto [found, is_new] = calls_.try_emplace(Print(syntax), plan_.calls.size());
    if (is_new) {
      DQUOB_ASSIGN_OR_RETURN(plan_.calls.emplace_back(), BindCall(syntax, row_binder_, source_));
      call_texts_.push_back(found->first);
    }
    const Call& call = plan_.calls[found->second];
    return Supplied(kFirstKeySlot + plan_.keys.size() + found->second, call.type,
                    /*nullable=*/call.function != Function::kCount, call.argument->facts.reads_time,
                    syntax.span);
  }

  std::vector<std::string> Describe() const {
    std::vector<std::string> keys = key_texts_;
    if (select_.group_window) keys.insert(keys.begin(), Print(*select_.group_window));
    std::vector<std::string> steps = {
        Cat("aggregate", call_texts_.empty() ? "" : " ", absl::StrJoin(call_texts_, ", "),
            keys.empty() ? "" : " by ", absl::StrJoin(keys, ", "),
            plan_.grid ? "; emit as progress passes each window" : "; emit when the stream ends")};
    if (select_.having) steps.push_back("having " + Print(*select_.having));
    return steps;
  }

  const ast::Select& select_;
  const Source& source_;
  expr::Scope rows_;
  expr::Scope groups_;
  expr::Binder row_binder_{rows_};
  expr::Binder having_binder_{groups_};
  Shapes shapes_{rows_, [this](const ast::Expr& syntax) { return OfGroup(syntax); }};
  // By name in lower case.
  absl::flat_hash_set<std::string> fields_;
  absl::flat_hash_map<std::string, const ast::Expr*> aliases_;
  bool naming_ = false;
  bool in_having_ = false;  // Where an alias can be used, unless a key has its name.

  Plan plan_;
  // Positions in the plan, by shape and by text.
  absl::flat_hash_map<size_t, size_t> keys_;
  absl::flat_hash_map<std::string, size_t> calls_;
  std::vector<std::string> key_texts_;
  std::vector<std::string> call_texts_;
};

}  // namespace

bool Aggregates(const ast::Select& select) {
  return select.group_window || !select.group_keys.empty() || select.having ||
         std::ranges::any_of(select.columns, HoldsAggregate, &ast::Column::value);
}

absl::StatusOr<BoundAggregate> BindAggregate(const ast::Select& select, const expr::Scope& scope,
                                             const CompileOptions& options,
                                             std::vector<expr::Column>& columns) {
  DQUOB_ASSIGN_OR_RETURN(BoundAggregate bound, AggregateBinder(select, scope).Run(columns));
  bound.plan.memory = options.memory;
  return bound;
}

void DeclareWindowStart(const Plan& plan, const std::vector<expr::Column>& columns,
                        ChannelType& results) {
  const auto start = std::ranges::find_if(columns, [](const expr::Column& column) {
    return column.value->op == expr::Op::kSupplied && column.value->index == kWindowStartSlot;
  });
  if (!plan.grid || start == columns.end()) return;
  (plan.grid->steps ? results.step_field : results.time_field) = QuoteName(start->name);
}

}  // namespace dquob::aggregate
