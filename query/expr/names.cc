#include "query/expr/names.h"

#include <algorithm>
#include <array>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "base/names.h"
#include "base/status.h"
#include "query/expr/array/hooks.h"
#include "query/expr/paths.h"
#include "query/script.h"
#include "schemas/lookup.h"
#include "schemas/shape_fields.h"

namespace dquob::expr {
namespace {

using Names = std::vector<std::string>;

constexpr std::array<std::pair<std::string_view, Op>, 4> kEnvelope = {{
    {"_time", Op::kTime},
    {"_seq", Op::kSequence},
    {"_step", Op::kStep},
    {"_source", Op::kSource},
}};

bool SameLetters(std::string_view a, std::string_view b) {
  return absl::EqualsIgnoreCase(ToAbsl(a), ToAbsl(b));
}

std::optional<Op> FindEnvelope(std::string_view name) {
  for (const auto& [known, op] : kEnvelope) {
    if (SameLetters(name, known)) return op;
  }
  return std::nullopt;
}

// The field that is spelt just so; or else each that differs only in case.
std::vector<const Field*> FindFields(const Object& object, std::string_view name) {
  std::vector<const Field*> found;
  for (const size_t position : SpeltAlike(object, name)) {
    const Field& field = object.fields[position];
    if (field.deprecated) continue;
    if (field.name == name) return {&field};
    found.push_back(&field);
  }
  return found;
}

void AddFieldNames(const Object& object, Names& names) {
  for (const Field& field : object.fields) {
    if (IsShown(field)) names.push_back(field.name);
  }
}

const Object& TableOf(const ScopeInput& input) {
  return ModelOf(input.channel.schema).root_table();
}

// The inputs with a field of this name: those that spell it just so, if any do.
std::vector<size_t> InputsWithField(const Scope& scope, std::string_view name) {
  std::vector<size_t> exact;
  std::vector<size_t> near;
  for (size_t i = 0; i < scope.inputs.size(); ++i) {
    if (scope.inputs[i].hidden) continue;
    const std::vector<const Field*> fields = FindFields(TableOf(scope.inputs[i]), name);
    if (!fields.empty()) (fields[0]->name == name ? exact : near).push_back(i);
  }
  return exact.empty() ? near : exact;
}

// `owner` is what errors call the object, and `others` what else might have been meant.
Bound FieldOf(const Context& context, const NodePtr& object, std::string_view owner,
              const ast::Expr& name, Names others = {}) {
  const Object& type = object->type.object();
  const std::vector<const Field*> fields = FindFields(type, name.text);
  if (fields.size() == 1) return MakeField(object, *fields[0], name.span);
  if (!fields.empty()) {
    return context.Error(name.token, "'", name.text, "' is ambiguous; write '", fields[0]->name,
                         "' or '", fields[1]->name, "'");
  }
  for (const Field& field : type.fields) {
    if (SameLetters(field.name, name.text)) {
      return context.Error(name.token, "the field '", field.name, "' of ", owner, " is deprecated");
    }
  }
  AddFieldNames(type, others);
  return context.Error(name.token, owner, " has no field '", name.text, "'",
                       Suggestion(name.text, others));
}

// A member's name has `_` where its type's has `.`, and may be given without that namespace.
const EnumValue* FindMember(const SchemaModel& model, const Enum& type, std::string_view name) {
  std::vector<const EnumValue*> members;
  Names names;
  Names short_names;
  for (const EnumValue& member : type.values) {
    if (member.member.base == BaseType::kNone) continue;
    members.push_back(&member);
    names.push_back(member.name);
    const bool is_object = member.member.base == BaseType::kObject;
    const std::string& full = is_object ? model.objects[member.member.index].name : member.name;
    const std::string last = full.substr(full.rfind('.') + 1);
    short_names.push_back(member.name.ends_with("_" + last) ? last : member.name);
  }
  std::optional<size_t> found = FindName(name, names);
  if (!found) found = FindName(name, short_names);
  return found ? members[*found] : nullptr;
}

Bound WithinUnion(const Context& context, const NodePtr& value, const ast::Expr& name) {
  const SchemaModel& model = value->type.model();
  const Enum& type = model.enums[value->type.stored.index];
  const EnumValue* named = FindMember(model, type, name.text);
  if (named != nullptr && named->name == name.text) return MakeMember(value, *named, name.span);
  Nodes alternatives;
  Names known;
  for (const EnumValue& member : type.values) {
    if (member.member.base == BaseType::kNone) continue;
    known.push_back(member.name);
    if (member.member.base != BaseType::kObject) continue;
    const Object& object = model.objects[member.member.index];
    AddFieldNames(object, known);
    const std::vector<const Field*> fields = FindFields(object, name.text);
    if (fields.size() != 1) continue;
    alternatives.push_back(MakeField(MakeMember(value, member, name.span), *fields[0], name.span));
  }
  if (alternatives.empty()) {
    if (named != nullptr) return MakeMember(value, *named, name.span);
    return context.Error(name.token, value->type.Describe(), " has no member or field '", name.text,
                         "'", Suggestion(name.text, known));
  }
  if (alternatives.size() > 1 && !value->facts.pure) {
    return context.Error(name.token, "this would call an impure function once for each member of ",
                         value->type.Describe(), "; name the member");
  }
  return MakeAnyMember(std::move(alternatives), name.span);
}

// Refuses a name that could mean a hidden input, or a field of one.
absl::Status CheckNotHidden(const Scope& scope, const ast::Expr& name) {
  for (const ScopeInput& input : scope.inputs) {
    if (!input.hidden) continue;
    if (!SameLetters(input.alias, name.text) && FindFields(TableOf(input), name.text).empty()) {
      continue;
    }
    return scope.source->Error(name.span, "a SEMI or ANTI JOIN only tests for rows of ",
                               QuoteName(input.alias), ", so '", name.text,
                               "' can be used only in its ON; to read it, use JOIN or LEFT JOIN");
  }
  return absl::OkStatus();
}

}  // namespace

std::vector<size_t> VisibleInputs(const Scope& scope) {
  std::vector<size_t> visible;
  for (size_t i = 0; i < scope.inputs.size(); ++i) {
    if (!scope.inputs[i].hidden) visible.push_back(i);
  }
  return visible;
}

Scope ScopeUpTo(const Scope& scope, size_t input) {
  Scope part = scope;
  part.inputs.resize(input + 1);
  part.inputs[input].hidden = false;
  return part;
}

bool Offers(const ScopeInput& input, std::string_view name) {
  return !FindFields(TableOf(input), name).empty() || FindEnvelope(name);
}

const SharedColumn* FindShared(const Scope& scope, std::string_view name) {
  for (auto input = scope.inputs.rbegin(); input != scope.inputs.rend(); ++input) {
    for (const SharedColumn& column : input->shared) {
      // A table may have two fields that differ only in case.
      const auto means_the_same = [&](size_t owner) {
        const Object& table = TableOf(scope.inputs[owner]);
        return FindFields(table, name) == FindFields(table, column.name);
      };
      if (SameLetters(name, column.name) && std::ranges::all_of(column.owners, means_the_same)) {
        return &column;
      }
    }
  }
  return nullptr;
}

Bound BindFirstOf(const Scope& scope, std::span<const size_t> sources, const ast::Expr& name) {
  Nodes values;
  for (const size_t source : sources) {
    DQUOB_ASSIGN_OR_RETURN(values.emplace_back(), BindInInput(scope, source, name));
  }
  if (values.size() == 1) return values[0];
  DQUOB_ASSIGN_OR_RETURN(const ValueType type, Unify({scope.source}, values, "USING"));
  return Make(
      {.op = Op::kCoalesce, .type = type, .children = std::move(values), .span = name.span});
}

std::optional<size_t> FindInput(const Scope& scope, std::string_view name) {
  const std::vector<size_t> visible = VisibleInputs(scope);
  Names aliases;
  Names channels;
  for (const size_t input : visible) {
    aliases.push_back(scope.inputs[input].alias);
    channels.push_back(scope.inputs[input].channel.name);
  }
  if (const auto found = FindName(name, aliases)) return visible[*found];
  const auto found = FindName(name, channels);
  if (!found || std::ranges::count(channels, channels[*found]) != 1) return std::nullopt;
  return visible[*found];
}

std::optional<size_t> WholeInput(const Scope& scope, const ast::Expr& name) {
  if (name.kind != ast::Kind::kName || !InputsWithField(scope, name.text).empty()) return {};
  return FindInput(scope, name.text);
}

std::optional<size_t> Qualifier(const Scope& scope, const ast::Expr& field) {
  if (field.kind != ast::Kind::kField || field.children[0].kind != ast::Kind::kName) return {};
  const std::optional<size_t> input = FindInput(scope, field.children[0].text);
  if (!input || Offers(scope.inputs[*input], field.text)) return input;
  return WholeInput(scope, field.children[0]);
}

absl::Status NoSuchInput(const Scope& scope, const ast::Expr& name) {
  DQUOB_RETURN_IF_ERROR(CheckNotHidden(scope, name));
  Names aliases;
  for (const size_t input : VisibleInputs(scope)) aliases.push_back(scope.inputs[input].alias);
  return scope.source->Error(name.span, "no input is called '", scope.source->Text(name.span), "'",
                             Suggestion(name.text, aliases));
}

NodePtr RootOf(const Scope& scope, size_t input, Span span) {
  return MakeInput(input, scope.inputs[input].channel.schema, scope.inputs[input].optional, span);
}

Bound BindName(const Scope& scope, const ast::Expr& name) {
  const Source& source = *scope.source;
  if (scope.inputs.empty()) {
    return source.Error(name.token, "only a constant can stand here; for text, write '", name.text,
                        "' in single quotes");
  }
  std::vector<size_t> owners = InputsWithField(scope, name.text);
  if (owners.empty() && FindEnvelope(name.text)) owners = VisibleInputs(scope);
  if (const SharedColumn* shared = FindShared(scope, name.text)) {
    std::erase_if(owners, [&](size_t i) { return std::ranges::count(shared->owners, i) > 0; });
    if (owners.empty()) return BindFirstOf(scope, shared->sources, name);
    owners.insert(owners.begin(), shared->sources[0]);
  }
  if (owners.size() > 1) {
    const auto qualified = [&](size_t i) {
      return Cat(QuoteName(scope.inputs[owners[i]].alias), ".", QuoteName(name.text));
    };
    return source.Error(name.token, "'", name.text, "' is ambiguous; write ", qualified(0), " or ",
                        qualified(1));
  }
  if (!owners.empty()) return BindInInput(scope, owners[0], name);
  if (const auto input = FindInput(scope, name.text)) return RootOf(scope, *input, name.span);

  DQUOB_RETURN_IF_ERROR(CheckNotHidden(scope, name));
  Names known;
  for (const ScopeInput& input : scope.inputs) {
    if (input.hidden) continue;
    AddFieldNames(TableOf(input), known);
    known.push_back(input.alias);
  }
  if (scope.inputs.size() == 1) {
    for (const auto& entry : kEnvelope) known.emplace_back(entry.first);
    return FieldOf({&source}, RootOf(scope, 0, name.span), scope.inputs[0].channel.name, name,
                   std::move(known));
  }
  return source.Error(name.token, "no input has a field '", name.text, "'",
                      Suggestion(name.text, known));
}

Bound BindInInput(const Scope& scope, size_t input, const ast::Expr& name) {
  const ScopeInput& in = scope.inputs[input];
  const std::optional<Op> envelope = FindEnvelope(name.text);
  if (envelope && FindFields(TableOf(in), name.text).empty()) {
    return MakeEnvelope(*envelope, input, in.optional, name.span);
  }
  Names others;
  for (const auto& entry : kEnvelope) others.emplace_back(entry.first);
  return FieldOf({scope.source}, RootOf(scope, input, name.span), in.channel.name, name,
                 std::move(others));
}

Bound BindField(const Context& context, const NodePtr& base, const ast::Expr& field) {
  return ForEachMember(base, [&](const NodePtr& value) -> Bound {
    if (value->kind() == Kind::kUnion) return WithinUnion(context, value, field);
    if (value->kind() == Kind::kObject) {
      return FieldOf(context, value, value->type.object().name, field);
    }
    if (IsSequence(value->kind()) && value->type.stored.element == BaseType::kObject) {
      const NodePtr element = MakeSupplied(0, value->type.element(), value->span);
      DQUOB_ASSIGN_OR_RETURN(const NodePtr of_one,
                             FieldOf(context, element, element->type.object().name, field));
      return BindArrayField(context, value, of_one);
    }
    return context.Error(field.token, value->type.Describe(), " has no field '", field.text, "'",
                         IsSequence(value->kind()) ? "; choose an element first, as in [0]" : "");
  });
}

}  // namespace dquob::expr
