#include "query/expr/columns.h"

#include <bit>
#include <memory>
#include <string>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "query/expr/annex.h"
#include "query/expr/array/hooks.h"
#include "query/expr/binder.h"
#include "query/expr/names.h"
#include "query/expr/optimiser.h"
#include "query/expr/paths.h"
#include "query/script.h"
#include "query/syntax/walk.h"
#include "schemas/shape_fields.h"

namespace dquob::expr {
namespace {

// A vtable cannot list many more.
constexpr size_t kMaxColumns = 30'000;

struct Draft {
  Column column;
  bool named = false;  // With AS.
  std::string alias;   // Of the one input that it reads, if there are several.
  std::string parent;  // The part of its path before the last.
};

bool IsTag(const Field& field) {
  return field.type.base == BaseType::kUnionTag || field.type.element == BaseType::kUnionTag;
}

// A union is written as two fields, and this is the name of the first.
std::optional<std::string> TagName(const Column& column) {
  const Type& type = column.value->type.stored;
  if (type.base != BaseType::kUnion && type.element != BaseType::kUnion) return std::nullopt;
  return column.name + "_type";
}

// What an index, a cast or an addition to a call is applied to.
const ast::Expr& Stem(const ast::Expr& syntax) {
  const ast::Expr* stem = &syntax;
  while (stem->kind == ast::Kind::kIndex || stem->kind == ast::Kind::kCast ||
         (stem->kind >= ast::Kind::kOrdered && stem->kind <= ast::Kind::kOver)) {
    stem = stem->children.data();
  }
  return *stem;
}

// The last name of a path as its schema spells it, or `typed` if `value` is no such path.
std::string SchemaSpelling(const Node& value, const std::string& typed) {
  for (const Node* at = &Uncut(value); !at->children.empty(); at = &Uncut(*at->children[0])) {
    if (at->op != Op::kField && at->op != Op::kMember) continue;
    const std::string& name = at->op == Op::kField ? at->field->name : at->name;
    return absl::AsciiStrToLower(name) == absl::AsciiStrToLower(typed) ? name : typed;
  }
  return value.op >= Op::kTime && value.op <= Op::kSource ? absl::AsciiStrToLower(typed) : typed;
}

class ListBinder {
 public:
  explicit ListBinder(const Scope& scope) : scope_(scope), binder_(scope) {}

  absl::Status Add(const ast::Column& column) {
    has_parameter_ = HoldsParameter(column.value);
    DQUOB_RETURN_IF_ERROR(column.value.kind == ast::Kind::kStar ? AddStar(column)
                                                                : AddValue(column));
    if (drafts_.size() <= kMaxColumns) return absl::OkStatus();
    return scope_.source->At(
        column.value.span,
        absl::ResourceExhaustedError(Cat("this passes the limit of ", kMaxColumns, " columns")));
  }

  bool empty() const { return drafts_.empty(); }

  absl::StatusOr<std::vector<Column>> Finish() {
    Qualify(&Draft::alias);
    Qualify(&Draft::parent);
    DQUOB_RETURN_IF_ERROR(Number());
    std::vector<Column> columns;
    columns.reserve(drafts_.size());
    for (Draft& draft : drafts_) columns.push_back(std::move(draft.column));
    return columns;
  }

 private:
  Draft& Push(std::string name, const NodePtr& written) {
    const NodePtr value = WithHiddenShape(written);
    Draft& draft = drafts_.emplace_back();
    // Before optimising, so that no parameter's value can change it.
    draft.column = {std::move(name), scope_.optimise ? Optimise(value) : value, value->nullable,
                    has_parameter_};
    if (scope_.inputs.size() > 1 && std::has_single_bit(value->facts.inputs)) {
      draft.alias = scope_.inputs[std::countr_zero(value->facts.inputs)].alias;
    }
    return draft;
  }

  absl::Status AddValue(const ast::Column& column) {
    DQUOB_ASSIGN_OR_RETURN(const NodePtr value, binder_.BindValue(column.value));
    const ast::Expr& stem = Stem(column.value);
    if (column.alias) {
      Push(column.alias->text, value).named = true;
    } else if (stem.kind == ast::Kind::kName || stem.kind == ast::Kind::kField) {
      Draft& draft = Push(SchemaSpelling(*value, stem.text), value);
      if (!stem.children.empty() && !Qualifier(scope_, stem)) {
        draft.parent = Stem(stem.children[0]).text;
      }
    } else if (stem.kind == ast::Kind::kCall) {
      Push(absl::AsciiStrToLower(stem.text), value);
    } else if (stem.kind == ast::Kind::kParameter) {
      Push(stem.text, value);
    } else {
      Push(Cat("column", drafts_.size() + 1), value);
    }
    return absl::OkStatus();
  }

  absl::Status AddStar(const ast::Column& column) {
    const ast::Expr& star = column.value;
    if (star.children.empty() && VisibleInputs(scope_).size() != 1) {
      if (!column.excluded.empty() || !column.replaced.empty()) {
        return scope_.source->Error(star.span, "'*' of a join gives a table for each input; to ",
                                    "change the fields of one, write ",
                                    QuoteName(scope_.inputs[0].alias), ".* here");
      }
      for (const size_t i : VisibleInputs(scope_)) {
        Push(scope_.inputs[i].alias, RootOf(scope_, i, star.span));
      }
      return absl::OkStatus();
    }
    std::optional<size_t> input = 0;
    if (!star.children.empty()) {
      const ast::Expr& base = star.children[0];
      input = base.kind == ast::Kind::kName ? FindInput(scope_, base.text) : std::nullopt;
    }
    DQUOB_ASSIGN_OR_RETURN(const NodePtr object, input ? RootOf(scope_, *input, star.span)
                                                       : binder_.BindValue(star.children[0]));
    if (object->kind() != Kind::kObject) {
      return scope_.source->Error(star.span, object->type.Describe(), " has no fields for '*'");
    }
    if (!object->facts.pure) {
      return scope_.source->Error(star.span, "'*' would call an impure function once a field");
    }
    const std::string parent = input ? "" : Stem(star.children[0]).text;
    DQUOB_ASSIGN_OR_RETURN(const Changes changes, FindChanges(column, object));
    for (const Field& field : object->type.object().fields) {
      if (!IsShown(field) || IsTag(field)) continue;
      NodePtr value = MakeField(object, field, star.span);
      if (const auto change = changes.find(&field); change != changes.end()) {
        if (change->second == nullptr) continue;
        DQUOB_ASSIGN_OR_RETURN(value, binder_.BindValue(*change->second));
        const Field* shape = FindShapeField(object->type.object(), field);
        if (!column.excluded.empty() && value->kind() == Kind::kArray && value->type.rank != 1 &&
            shape != nullptr && IsShown(*shape) && !changes.contains(shape)) {
          return scope_.source->Error(
              change->second->span, "'", shape->name,
              "' would still have the old shape; exclude or replace it too");
        }
      }
      Draft& draft = Push(field.name, value);
      draft.parent = parent;
      draft.column.has_parameter |= changes.contains(&field) && HoldsParameter(*changes.at(&field));
    }
    return absl::OkStatus();
  }

  // What EXCLUDE and REPLACE do to each field: its new value, or null to leave it out.
  using Changes = absl::flat_hash_map<const Field*, const ast::Expr*>;

  absl::StatusOr<Changes> FindChanges(const ast::Column& star, const NodePtr& object) const {
    Changes changes;
    const auto add = [&](const ast::Name& name, const ast::Expr* value) -> absl::Status {
      const ast::Expr syntax{.span = name.span, .token = name.span, .text = name.text};
      DQUOB_ASSIGN_OR_RETURN(const NodePtr field, BindField({scope_.source}, object, syntax));
      if (IsTag(*field->field)) {
        return scope_.source->Error(name.span, "a union's tag goes with the union; name that");
      }
      if (changes.emplace(field->field, value).second) return absl::OkStatus();
      return scope_.source->Error(name.span, "'", name.text, "' is excluded or replaced twice");
    };
    for (const ast::Name& name : star.excluded) DQUOB_RETURN_IF_ERROR(add(name, nullptr));
    for (const ast::Column& one : star.replaced) DQUOB_RETURN_IF_ERROR(add(*one.alias, &one.value));
    return changes;
  }

  // Puts a prefix before each name that is shared, if that tells any of them apart.
  void Qualify(std::string Draft::*prefix) {
    absl::flat_hash_map<std::string, absl::flat_hash_set<std::string>> prefixes;
    for (const Draft& draft : drafts_) {
      prefixes[draft.column.name].insert(draft.named ? "" : draft.*prefix);
    }
    for (Draft& draft : drafts_) {
      if (draft.named || (draft.*prefix).empty() || prefixes[draft.column.name].size() < 2)
        continue;
      draft.column.name = Cat(draft.*prefix, "_", draft.column.name);
    }
  }

  bool Claim(const Column& column) {
    const std::optional<std::string> tag = TagName(column);
    if (taken_.contains(column.name) || (tag && taken_.contains(*tag))) return false;
    taken_.insert(column.name);
    if (tag) taken_.insert(*tag);
    return true;
  }

  // Numbers the names that are still shared. A union chooses early, so that it keeps its name when
  // its tag is selected too.
  absl::Status Number() {
    std::vector<Column*> unions;
    std::vector<Column*> others;
    for (Draft& draft : drafts_) {
      if (!draft.named) {
        (TagName(draft.column) ? unions : others).push_back(&draft.column);
      } else if (!Claim(draft.column)) {
        return scope_.source->Error(draft.column.value->span, "two columns are named '",
                                    draft.column.name, "'; give one another name with AS");
      }
    }
    unions.insert(unions.end(), others.begin(), others.end());
    std::erase_if(unions, [&](const Column* column) { return Claim(*column); });
    absl::flat_hash_map<std::string, size_t> numbers;
    for (Column* column : unions) {
      const std::string stem = column->name;
      do {
        column->name = Cat(stem, "_", ++numbers[stem]);
      } while (!Claim(*column));
    }
    return absl::OkStatus();
  }

  const Scope& scope_;
  Binder binder_;
  bool has_parameter_ = false;  // Of the item in hand.
  std::vector<Draft> drafts_;
  absl::flat_hash_set<std::string> taken_;
};

}  // namespace

std::optional<size_t> ForwardedInput(std::span<const ast::Column> list, const Scope& scope) {
  if (list.size() != 1 || list[0].alias || !list[0].excluded.empty()) return std::nullopt;
  const ast::Expr& only = list[0].value;
  std::optional<size_t> input;
  if (only.kind != ast::Kind::kStar) {
    input = WholeInput(scope, only);
  } else if (only.children.empty()) {
    if (VisibleInputs(scope).size() == 1) input = 0;
  } else if (only.children[0].kind == ast::Kind::kName) {
    input = FindInput(scope, only.children[0].text);
  }
  return input && !scope.inputs[*input].optional ? input : std::nullopt;
}

absl::StatusOr<std::vector<Column>> BindColumns(std::span<const ast::Column> list,
                                                const Scope& scope) {
  ListBinder binder(scope);
  for (const ast::Column& column : list) DQUOB_RETURN_IF_ERROR(binder.Add(column));
  if (binder.empty() && !list[0].excluded.empty()) {
    return scope.source->Error(list[0].value.span, "EXCLUDE leaves no column");
  }
  return binder.Finish();
}

absl::Status AlignColumns(std::span<std::vector<Column>> lists, const Source& source) {
  if (lists.empty()) return absl::OkStatus();
  const size_t width = lists[0].size();
  for (const std::vector<Column>& list : lists) {
    if (list.size() == width) continue;
    return source.Error(list.empty() ? Span() : list.back().value->span,
                        "the selects of a UNION ALL need the same columns, but this has ",
                        list.size(), " and the first has ", width);
  }
  for (size_t i = 0; i < width; ++i) {
    Nodes values;
    bool optional = false;
    for (const std::vector<Column>& list : lists) {
      // Each type is settled by now, and must not depend on what the optimiser left.
      auto value = std::make_shared<Node>(*list[i].value);
      value->literal = false;
      optional |= list[i].optional;
      values.push_back(std::move(value));
    }
    const Nodes before = values;
    const std::string name = lists[0][i].name;
    DQUOB_RETURN_IF_ERROR(
        Unify({&source}, values, Cat("the column '", name, "' of a UNION ALL")).status());
    optional |= values != before;
    for (size_t j = 0; j < lists.size(); ++j)
      lists[j][i] = {name, values[j], optional, lists[j][i].has_parameter};
  }
  return absl::OkStatus();
}

}  // namespace dquob::expr
