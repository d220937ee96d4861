#include "schemas/formats/json/json_declared.h"

#include <algorithm>
#include <memory>
#include <optional>
#include <string_view>

#include "base/names.h"
#include "base/status.h"
#include "schemas/formats/json/json_encoder.h"

namespace dquob::reading {
namespace {

absl::StatusOr<KeyPath> Declare(const ColumnType& given, JsonShape& root,
                                const InputContext& context) {
  KeyPath path;
  JsonShape* shape = &root;
  for (std::string_view rest = given.column;; rest.remove_prefix(path.back().size() + 1)) {
    while (shape->element != nullptr) shape = shape->element.get();
    const bool holds_keys = (shape->kinds & ~JsonShape::kObject) == 0 && !shape->declared &&
                            shape->oversize_line == 0 && !shape->has_non_finite;
    if (!holds_keys || path.size() > kDeepestShape) {
      return Invalid(context.name, ": --type names ", Shown(given.column), ", but ",
                     Shown(path.empty() ? "" : path.back()), " is not read as an object");
    }
    std::vector<std::string> keys;
    for (const auto& member : shape->members) keys.push_back(member->name);
    // A key may have dots of its own.
    const std::string_view key = FindName(rest, keys) ? rest : rest.substr(0, rest.find('.'));
    const std::optional<size_t> index = FindName(key, keys);
    if (!index) {
      if (context.regular) {
        return Invalid(context.name, ": --type names ", Shown(given.column),
                       ", but no record has that key", Suggestion(key, keys));
      }
      shape->kinds = JsonShape::kObject;
      shape->members.push_back(std::make_unique<JsonShape>(context.options.date_order));
      shape->members.back()->name = key;
    }
    shape = shape->members[index.value_or(keys.size())].get();
    path.push_back(shape->name);
    if (key.size() == rest.size()) break;
  }
  shape->declared = given.type;
  return path;
}

}  // namespace

absl::StatusOr<std::vector<KeyPath>> DeclareTypes(JsonShape& root, const InputContext& context) {
  std::vector<KeyPath> paths;
  for (const ColumnType& given : context.options.types) {
    DQUOB_ASSIGN_OR_RETURN(paths.emplace_back(), Declare(given, root, context));
  }
  return paths;
}

const Field* FieldAtPath(const SchemaModel& model, const KeyPath& path) {
  const Field* field = nullptr;
  int32_t index = model.root;
  for (const std::string& key : path) {
    while (index >= 0 && IsBox(model, model.objects[index])) {
      index = model.objects[index].fields.front().type.index;
    }
    if (index < 0) return nullptr;
    const std::vector<Field>& fields = model.objects[index].fields;
    const auto found = std::ranges::find(fields, key, &Field::name);
    if (found == fields.end()) return nullptr;
    field = &*found;
    index = field->type.index;
  }
  return field;
}

}  // namespace dquob::reading
