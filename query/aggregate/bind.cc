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
#include "query/aggregate/bind_grid.h"
#include "query/aggregate/calls.h"
#include "query/aggregate/group.h"
#include "query/aggregate/shapes.h"
#include "query/expr/bind.h"
#include "query/expr/binder.h"
#include "query/expr/call_names.h"
#include "query/expr/casts.h"
#include "query/expr/names.h"
#include "query/expr/optimiser.h"
#include "query/script.h"
#include "query/syntax/printer.h"
#include "query/syntax/walk.h"
#include "schemas/model.h"

namespace dquob::aggregate {
namespace {

using expr::Bound;
using expr::Kind;
using expr::NodePtr;

bool HoldsAggregate(const ast::Expr& syntax, const Registry* registry) {
  const auto holds = [&](const ast::Expr& part) { return HoldsAggregate(part, registry); };
  if (syntax.kind != ast::Kind::kOver) {
    return expr::RoleOf(syntax, registry) == expr::CallRole::kAggregate ||
           std::ranges::any_of(syntax.children, holds);
  }
  // The call before OVER is no aggregate of the groups, but its parts may hold one.
  for (const ast::Expr* part = &syntax; part->kind != ast::Kind::kCall;
       part = part->children.data()) {
    if (std::ranges::any_of(std::span(part->children).subspan(1), holds)) return true;
  }
  return std::ranges::any_of(expr::BareCall(syntax).children, holds);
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

// The calls of first(), and those of last(), each answer from one row.
void ShareRows(Function function, std::vector<Call>& calls) {
  const auto shares = [&](const Call& call) {
    return call.function == function && !call.filter && !call.skips_null;
  };
  const auto first = std::ranges::find_if(calls, shares);
  if (first == calls.end()) return;
  for (const Call& call : std::span(std::next(first), calls.end())) {
    if (!shares(call)) continue;
    first->arguments.push_back(call.arguments[0]);
    first->slots.push_back(call.slots[0]);
  }
  calls.erase(std::remove_if(std::next(first), calls.end(), shares), calls.end());
}

}  // namespace

bool Aggregates(const ast::Select& select, const Registry* registry) {
  const auto holds = [&](const ast::Expr& syntax) { return HoldsAggregate(syntax, registry); };
  return select.group_window || select.group_all || !select.group_keys.empty() || select.having ||
         std::ranges::any_of(select.columns, holds, &ast::Column::value) ||
         (select.qualify && holds(*select.qualify)) || std::ranges::any_of(select.order, holds);
}

GroupBinder::GroupBinder(const ast::Select& select, const expr::Scope& scope,
                         std::vector<Kind>& slots)
    : select_(select), source_(*scope.source), slots_(slots), rows_(scope), groups_(scope) {
  rows_.intercept = [this](const ast::Expr& syntax) { return InRow(syntax); };
  groups_.intercept = [this](const ast::Expr& syntax) { return InGroup(syntax); };
  for (const expr::ScopeInput& input : scope.inputs) {
    if (input.hidden) continue;
    for (const Field& field : ModelOf(input.channel.schema).root_table().fields) {
      if (!field.deprecated) fields_.insert(absl::AsciiStrToLower(field.name));
    }
  }
  for (const ast::Column& column : select.columns) {
    if (column.alias) aliases_.emplace(absl::AsciiStrToLower(column.alias->text), &column.value);
  }
}

absl::Status GroupBinder::BindKeys(const Clocks& of_rows) {
  for (const ast::Expr& key : select_.group_keys) DQUOB_RETURN_IF_ERROR(AddKey(key));
  for (const ast::Column& column : select_.columns) {
    if (!select_.group_all) break;
    const auto is_of_group = [&](const ast::Expr& part) { return OfGroup(part); };
    const auto reads_row = [](const ast::Expr& part) { return part.kind == ast::Kind::kName; };
    if (AnyPart(column.value, is_of_group) || !AnyPart(column.value, reads_row)) continue;
    DQUOB_RETURN_IF_ERROR(AddKey(column.value));
  }
  slots_.assign(kFirstKeySlot, Kind::kInt);
  for (const NodePtr& key : plan_.keys) slots_.push_back(key->kind());

  if (const std::optional<ast::GroupWindow>& window = select_.group_window) {
    DQUOB_ASSIGN_OR_RETURN(plan_.grid, BindGrid(*window, rows_));
    plan_.closing = Closing::kWindow;
    if (window->kind == ast::GroupWindow::Kind::kSession) plan_.closing = Closing::kSession;
    if (window->kind == ast::GroupWindow::Kind::kEvery) plan_.closing = Closing::kEvery;
    clocks_.holders.push_back({.slot = kWindowStartSlot, .reading = {plan_.grid->clock}});
    if (plan_.closing == Closing::kSession) return absl::OkStatus();
    clocks_.holders.push_back({.slot = kWindowEndSlot, .reading = {plan_.grid->clock, false}});
  } else if (const std::optional<RisingKey> rising = FindRisingKey(steady_keys_, of_rows)) {
    plan_.closing = Closing::kRisingKey;
    plan_.grid = rising->grid;
    closer_ = "each " + key_texts_[rising->position];
    clocks_.holders.push_back({.slot = kFirstKeySlot + rising->position,
                               .reading = {rising->grid.clock, rising->is_start}});
  }
  return absl::OkStatus();
}

BoundAggregate GroupBinder::Finish(bool by_arrival) {
  for (Call& call : plan_.calls) {
    if (rows_.optimise) Optimise(call);
    if (!by_arrival || (call.function != Function::kFirst && call.function != Function::kLast)) {
      continue;
    }
    call.later_wins = call.function == Function::kLast;
    call.function = Function::kLeast;
  }
  ShareRows(Function::kFirst, plan_.calls);
  ShareRows(Function::kLast, plan_.calls);
  if (rows_.optimise) {
    for (NodePtr& key : plan_.keys) key = expr::Optimise(key);
    if (plan_.having) plan_.having = expr::Optimise(plan_.having);
  }
  return {.plan = plan_, .clocks = clocks_, .steps = Describe()};
}

bool GroupBinder::IsField(const ast::Expr& name) const {
  return fields_.contains(absl::AsciiStrToLower(name.text));
}

const ast::Expr* GroupBinder::Aliased(const ast::Expr& syntax) const {
  if (syntax.kind != ast::Kind::kName) return nullptr;
  const auto found = aliases_.find(absl::AsciiStrToLower(syntax.text));
  return found == aliases_.end() ? nullptr : found->second;
}

bool GroupBinder::OfGroup(const ast::Expr& syntax) const {
  return expr::RoleOf(syntax, rows_.registry) != expr::CallRole::kScalar ||
         ((WindowSlot(syntax) || (in_having_ && Aliased(syntax) != nullptr)) && !IsField(syntax));
}

absl::StatusOr<const ast::Expr*> GroupBinder::Resolve(const ast::Expr& key) const {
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

absl::Status GroupBinder::AddKey(const ast::Expr& key) {
  DQUOB_ASSIGN_OR_RETURN(const ast::Expr* syntax, Resolve(key));
  // The window is part of every key already.
  if (select_.group_window && WindowSlot(*syntax) && (syntax != &key || !IsField(key))) {
    return absl::OkStatus();
  }
  if (HoldsAggregate(*syntax, rows_.registry)) {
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
  steady_keys_.push_back(HoldsParameter(*syntax) ? nullptr : value);
  plan_.keys.push_back(std::move(value));
  key_texts_.push_back(Print(*syntax));
  return absl::OkStatus();
}

absl::StatusOr<std::vector<expr::Column>> GroupBinder::BindList(const expr::Scope& list) {
  DQUOB_ASSIGN_OR_RETURN(std::vector<expr::Column> columns,
                         expr::BindColumns(select_.columns, list));
  for (const expr::Column& column : columns) DQUOB_RETURN_IF_ERROR(CheckGrouped(*column.value));
  // A column's name depends on the field and input that it reads, which a supplied key hides.
  naming_ = true;
  DQUOB_ASSIGN_OR_RETURN(std::vector<expr::Column> named, expr::BindColumns(select_.columns, list));
  naming_ = false;
  for (size_t i = 0; i < columns.size(); ++i) columns[i].name = std::move(named[i].name);
  return columns;
}

absl::Status GroupBinder::BindHaving() {
  in_having_ = true;
  if (!select_.having) return absl::OkStatus();
  DQUOB_ASSIGN_OR_RETURN(plan_.having, having_binder_.BindCondition(*select_.having));
  return CheckGrouped(*plan_.having);
}

absl::Status GroupBinder::CheckGrouped(const expr::Node& node) const {
  return node.facts.inputs == 0 ? absl::OkStatus() : Ungrouped(node.span);
}

absl::Status GroupBinder::Ungrouped(Span span) const {
  return source_.Error(span, "'", source_.Text(span), "' can differ between the rows of a group; ",
                       "add it to GROUP BY, or use an aggregate such as first()");
}

Bound GroupBinder::InRow(const ast::Expr& syntax) const {
  if (expr::RoleOf(syntax, rows_.registry) == expr::CallRole::kAggregate) {
    return source_.Error(syntax.span, "aggregates cannot be nested; compute the inner one in a ",
                         "subquery");
  }
  if (!WindowSlot(syntax) || IsField(syntax)) return nullptr;
  return source_.Error(syntax.span, syntax.text,
                       select_.group_window
                           ? " belongs to a group; use it outside aggregates and keys"
                           : " needs TUMBLE or HOP in GROUP BY");
}

Bound GroupBinder::InGroup(const ast::Expr& syntax) {
  if (expr::RoleOf(syntax, rows_.registry) == expr::CallRole::kAggregate) return AddCall(syntax);
  DQUOB_ASSIGN_OR_RETURN(const size_t shape, shapes_.NumberOf(syntax));
  if (const auto found = keys_.find(shape); found != keys_.end()) {
    const NodePtr& key = plan_.keys[found->second];
    if (naming_) return key;
    const NodePtr value = Supplied(kFirstKeySlot + found->second, key->type, key->nullable,
                                   key->facts.reads_time, syntax.span);
    return in_having_ && syntax.kind == ast::Kind::kParameter ? AsAnyScalar(value) : value;
  }
  if (const std::optional<size_t> slot = WindowSlot(syntax); slot && select_.group_window) {
    const Kind kind = plan_.grid->clock.steps ? Kind::kInt : Kind::kTimestamp;
    return Supplied(*slot, expr::ValueType::Of(kind), /*nullable=*/false, /*reads_time=*/true,
                    syntax.span);
  }
  if (in_having_ && Aliased(syntax) != nullptr) return BindAlias(syntax);
  if (syntax.kind != ast::Kind::kName && !expr::Qualifier(rows_, syntax)) return nullptr;
  DQUOB_RETURN_IF_ERROR(InRow(syntax).status());
  return Ungrouped(syntax.span);
}

Bound GroupBinder::BindAlias(const ast::Expr& alias) {
  in_having_ = false;
  Bound value = having_binder_.Bind(*Aliased(alias), {&source_});
  in_having_ = true;
  if (!value.ok() || (*value)->facts.pure) return value;
  return source_.Error(alias.span, "using this alias would call an impure function again; ",
                       "compute the column in a view");
}

Bound GroupBinder::AddCall(const ast::Expr& syntax) {
  const auto [found, is_new] = calls_.try_emplace(Print(syntax), plan_.calls.size());
  if (is_new) {
    DQUOB_ASSIGN_OR_RETURN(Call call, BindCall(syntax, row_binder_, rows_));
    call.slots = {slots_.size()};
    slots_.push_back(call.type.kind);
    plan_.calls.push_back(std::move(call));
    call_texts_.push_back(found->first);
  }
  const Call& call = plan_.calls[found->second];
  return Supplied(call.slots[0], call.type, MayBeNull(call), call.arguments[0]->facts.reads_time,
                  syntax.span);
}

std::vector<std::string> GroupBinder::Describe() const {
  std::vector<std::string> keys = key_texts_;
  const bool runs_on = plan_.closing == Closing::kEvery;
  if (select_.group_window && !runs_on) keys.insert(keys.begin(), Print(*select_.group_window));
  std::string step =
      Cat("aggregate", call_texts_.empty() ? "" : " ", absl::StrJoin(call_texts_, ", "),
          keys.empty() ? "" : " by ", absl::StrJoin(keys, ", "));
  if (runs_on) {
    step += Cat("; ", Print(*select_.group_window), " the totals so far");
  } else {
    step += plan_.grid ? "; emit as progress passes " + closer_ : "; emit when the stream ends";
  }
  if (runs_on || !plan_.grid) {
    if (Layout(plan_.calls).growth() == Aggregator::Growth::kWithRows) {
      step += "; nothing bounds the values that it holds";
    } else if (!plan_.keys.empty()) {
      step += "; only the number of keys bounds what it holds";
    }
  }
  std::vector<std::string> steps = {std::move(step)};
  if (select_.having) steps.push_back("having " + Print(*select_.having));
  return steps;
}

}  // namespace dquob::aggregate
