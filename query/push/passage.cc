#include "query/push/passage.h"

#include <algorithm>
#include <iterator>
#include <set>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/match.h"
#include "query/expr/cuts.h"
#include "query/push/needs.h"
#include "query/syntax/parser.h"
#include "query/syntax/walk.h"

namespace dquob {
namespace {

struct PlainColumn {
  size_t input;
  const Field* field;
};

// For each column, the field that it is, if it is the first column to be just that field.
std::vector<std::optional<PlainColumn>> PlainColumns(const logical::Project& project) {
  std::set<std::pair<size_t, const Field*>> seen;
  std::vector<std::optional<PlainColumn>> plain;
  for (const expr::Column& column : project.columns) {
    const expr::Node& value = *column.value;
    plain.emplace_back();
    if (value.op != expr::Op::kField || value.children[0]->op != expr::Op::kInput) continue;
    // A union is two fields, and a tag becomes an enum.
    const Type& type = value.field->type;
    const BaseType held = type.base == BaseType::kVector ? type.element : type.base;
    if (held == BaseType::kUnion || held == BaseType::kUnionTag) continue;
    const size_t input = value.children[0]->index;
    if (value.type.stored == type && seen.emplace(input, value.field).second) {
      plain.back() = {input, value.field};
    }
  }
  return plain;
}

bool NeverFails(const expr::Term& term) { return term.movable && term.facts().inline_safe; }

// Whether `term` means the same in `SELECT * FROM channel`, and gives no Gap there.
bool MayPass(const Portion::Term& term, const ChannelType& channel) {
  const Source source{.text = term.text};
  const absl::StatusOr<ast::Expr> syntax = ParseExpression(source);
  const auto reads_as_alias = [&](const ast::Expr& part) {
    return part.kind == ast::Kind::kField && part.children[0].kind == ast::Kind::kName &&
           absl::EqualsIgnoreCase(part.children[0].text, channel.name);
  };
  if (!syntax.ok() || AnyPart(*syntax, reads_as_alias)) return false;
  const absl::StatusOr<std::vector<expr::Term>> bound =
      expr::BindTerms(*syntax, {.source = &source,
                                .inputs = {{.channel = {.schema = channel.schema}}},
                                .parameters = &term.parameters});
  return bound.ok() && std::ranges::all_of(*bound, NeverFails);
}

void NarrowRows(const Passage& passage, const Portion& wanted, Need& need) {
  if (!passage.takes_terms || wanted.all_rows()) return;
  Portion both = Portion::Of(need);
  if (both.rows.empty()) return;
  const Portion::Alternative own = *std::exchange(both.rows, {}).begin();
  for (Portion::Alternative terms : wanted.rows) {
    std::erase_if(terms, [&](const Portion::Term& term) { return !MayPass(term, passage.input); });
    terms.insert(own.begin(), own.end());
    if (terms.size() == own.size()) return;
    both.rows.insert(std::move(terms));
  }
  Need rows = both.ToNeed();
  need.condition = std::move(rows.condition);
  need.parameters = std::move(rows.parameters);
}

void NarrowColumns(const Passage& passage, const Portion& wanted, Need& need) {
  if (wanted.whole) return;
  need.whole = passage.own.whole;
  need.columns = passage.own.columns;
  need.cuts = passage.own.cuts;
  const auto add_field = [&](const std::string& column, std::vector<std::string>& fields) {
    const auto field = passage.fields.find(column);
    if (passage.forwards) fields.push_back(column);
    if (field != passage.fields.end()) fields.push_back(field->second);
  };
  std::vector<std::string> columns;
  for (const std::string& column : wanted.columns) add_field(column, columns);
  for (const Cut& cut : wanted.cuts) {
    std::vector<std::string> fields;
    for (const std::string& column : cut.columns) add_field(column, fields);
    const bool passes =
        fields.size() == cut.columns.size() && (!passage.holds_rows || cut.parameters.empty());
    if (std::optional<Cut> own = passes ? expr::OfColumns(cut, fields) : std::nullopt) {
      need.cuts.insert(*std::move(own));
    } else {
      columns.insert(columns.end(), fields.begin(), fields.end());
    }
  }
  need.columns.insert(columns.begin(), columns.end());
}

}  // namespace

Need Passage::Narrowed(const Need& need, const Portion& wanted) const {
  Need narrowed = need;
  NarrowRows(*this, wanted, narrowed);
  NarrowColumns(*this, wanted, narrowed);
  return narrowed;
}

std::vector<std::optional<Passage>> PassagesOf(const logical::Node& plan) {
  std::vector<std::optional<Passage>> passages;
  if (plan.As<logical::Union>() != nullptr) {
    for (const logical::NodePtr& branch : plan.inputs) {
      std::ranges::move(PassagesOf(*branch), std::back_inserter(passages));
    }
    return passages;
  }
  const auto& project = *plan.As<logical::Project>();
  const auto& rows = *plan.Source().As<logical::Rows>();
  passages.resize(rows.scope.inputs.size());
  std::vector<Need> own = project.own_needs;
  if (own.empty()) return passages;

  const bool only_filters = plan.inputs[0]->As<logical::Rows>() != nullptr && !rows.join &&
                            std::ranges::all_of(rows.where, NeverFails);
  for (size_t i = 0; i < passages.size(); ++i) {
    const bool forwards = project.forwarded == i;
    passages[i] = {.input = rows.scope.inputs[i].channel,
                   .forwards = forwards,
                   .holds_rows = plan.properties.stateful,
                   .takes_terms = forwards && only_filters};
  }
  const std::vector<std::optional<PlainColumn>> plain = PlainColumns(project);
  for (size_t i = 0; i < plain.size(); ++i) {
    if (plain[i]) {
      passages[plain[i]->input]->fields[project.columns[i].name] = plain[i]->field->name;
    } else {
      expr::NoteColumns(*project.columns[i].value, own);
    }
  }
  for (size_t i = 0; i < passages.size(); ++i) passages[i]->own = std::move(own[i]);
  return passages;
}

std::vector<expr::CarriedField> CarriedFields(const logical::Node& select) {
  const auto& project = *select.As<logical::Project>();
  if (project.own_needs.empty()) return {};
  absl::flat_hash_map<std::string, uint16_t> slots;
  for (const Field& field : ModelOf(select.type.schema).root_table().fields) {
    slots[field.name] = field.offset;
  }
  const std::vector<std::optional<PlainColumn>> plain = PlainColumns(project);
  std::vector<expr::CarriedField> fields;
  for (size_t i = 0; i < plain.size(); ++i) {
    if (!plain[i]) continue;
    fields.push_back({plain[i]->input, plain[i]->field->offset, slots.at(project.columns[i].name)});
  }
  return fields;
}

}  // namespace dquob
