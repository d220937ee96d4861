// Goes by the syntax and not by the bound trees, from which the optimiser drops what the present
// values of parameters make idle. The rows that a join keeps must serve the next values too.
#include <optional>
#include <span>

#include "absl/strings/match.h"
#include "query/expr/cuts.h"
#include "query/expr/names.h"
#include "query/push/needs.h"
#include "schemas/model.h"
#include "schemas/shape_fields.h"

namespace dquob {
namespace {

class ColumnFinder {
 public:
  ColumnFinder(const expr::Scope& scope, std::span<Need> needs) : scope_(scope), needs_(needs) {}

  void VisitColumn(const ast::Column& column) {
    const ast::Expr& value = column.value;
    if (value.kind != ast::Kind::kStar) return Visit(value);
    for (const ast::Column& replacement : column.replaced) Visit(replacement.value);
    if (value.children.empty()) {
      for (const size_t i : expr::VisibleInputs(scope_)) NoteAll(i, column);
      return;
    }
    const ast::Expr& base = value.children[0];
    const std::optional<size_t> input =
        base.kind == ast::Kind::kName ? expr::FindInput(scope_, base.text) : std::nullopt;
    if (!input) return Visit(base);
    NoteAll(*input, column);
  }

  void Visit(const std::optional<ast::Expr>& syntax) {
    if (syntax) Visit(*syntax);
  }

  // Visits `column`, unless it is just an input or its fields.
  void VisitComputed(const ast::Column& column) {
    const ast::Expr& value = column.value;
    if (value.kind == ast::Kind::kName || expr::Qualifier(scope_, value)) return;
    if (value.kind != ast::Kind::kStar) return Visit(value);
    for (const ast::Column& replacement : column.replaced) Visit(replacement.value);
    if (!value.children.empty() && value.children[0].kind != ast::Kind::kName) {
      Visit(value.children[0]);
    }
  }

  void Visit(const ast::Expr& syntax) {
    if (scope_.cuts && scope_.cuts->Has(syntax)) return;
    if (const std::optional<size_t> owner = expr::Qualifier(scope_, syntax)) {
      Note(*owner, syntax.text);
    } else if (syntax.kind == ast::Kind::kName) {
      if (const auto input = expr::WholeInput(scope_, syntax)) needs_[*input].whole = true;
      VisitName(syntax.text);
    } else {
      // `a PRECEDES b` and `a MEETS b` read only the envelopes.
      const bool relates_inputs =
          IsTemporal(syntax.kind) && syntax.children[0].kind == ast::Kind::kName;
      for (const ast::Expr& child : std::span(syntax.children).subspan(relates_inputs ? 2 : 0)) {
        Visit(child);
      }
    }
  }

  void VisitName(const std::string& name) {
    for (const size_t input : expr::VisibleInputs(scope_)) Note(input, name);
  }

 private:
  void NoteAll(size_t input, const ast::Column& star) {
    needs_[input].whole |= star.excluded.empty() && star.replaced.empty();
    if (needs_[input].whole) return;
    std::set<std::string> unread;
    for (const ast::Name& name : star.excluded) unread.insert(name.text);
    for (const ast::Column& replacement : star.replaced) unread.insert(replacement.alias->text);
    for (const Field& field : ModelOf(scope_.inputs[input].channel.schema).root_table().fields) {
      if (!unread.contains(field.name)) needs_[input].columns.insert(field.name);
    }
  }

  void Note(size_t input, const std::string& name) {
    const Object& table = ModelOf(scope_.inputs[input].channel.schema).root_table();
    for (const Field& field : table.fields) {
      if (!absl::EqualsIgnoreCase(field.name, name)) continue;
      needs_[input].columns.insert(field.name);
      if (const Field* shape = FindShapeField(table, field))
        needs_[input].columns.insert(shape->name);
    }
  }

  const expr::Scope& scope_;
  const std::span<Need> needs_;
};

void NoteClauses(const ast::Select& select, const expr::Scope& scope, std::span<Need> needs) {
  ColumnFinder finder(scope, needs);
  finder.Visit(select.where);
  for (const ast::Expr& key : select.group_keys) finder.Visit(key);
  finder.Visit(select.having);
  finder.Visit(select.qualify);
  for (const ast::Expr& key : select.order) finder.Visit(key);

  // In an ON or a window, a name means what it does among the inputs so far.
  for (size_t i = 0; i < select.inputs.size(); ++i) {
    const ast::Input& input = select.inputs[i];
    const expr::Scope visible = expr::ScopeUpTo(scope, i);
    ColumnFinder in_from(visible, needs);
    in_from.Visit(input.on);
    for (const ast::Name& field : input.using_fields) in_from.VisitName(field.text);
    if (!input.window) continue;
    for (const ast::Expr& key : input.window->keys) in_from.Visit(key);
  }
}

}  // namespace

void NoteColumnsRead(const ast::Select& select, const expr::Scope& scope, std::span<Need> needs) {
  ColumnFinder finder(scope, needs);
  for (const ast::Column& column : select.columns) finder.VisitColumn(column);
  NoteClauses(select, scope, needs);
}

void NoteColumnsUsed(const ast::Select& select, const expr::Scope& scope, std::span<Need> needs) {
  ColumnFinder finder(scope, needs);
  for (const ast::Column& column : select.columns) finder.VisitComputed(column);
  NoteClauses(select, scope, needs);
}

}  // namespace dquob
