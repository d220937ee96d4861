#include "schemas/type_importer.h"

namespace dquob {

Type TypeImporter::Import(const SchemaModel& from, Type type) {
  Renumber(from, type);
  RenumberPending(from);
  return type;
}

Field TypeImporter::Import(const SchemaModel& from, Field field) {
  Renumber(from, field);
  RenumberPending(from);
  return field;
}

int32_t TypeImporter::ObjectIndex(const SchemaModel& from, int32_t index) {
  const auto [entry, added] =
      objects_.try_emplace({&from, index}, static_cast<int32_t>(into_.objects.size()));
  if (added) {
    into_.objects.push_back(from.objects[index]);
    pending_.push_back(entry->second);
  }
  return entry->second;
}

int32_t TypeImporter::EnumIndex(const SchemaModel& from, int32_t index) {
  const auto [entry, added] =
      enums_.try_emplace({&from, index}, static_cast<int32_t>(into_.enums.size()));
  if (added) {
    for (EnumValue& value : into_.enums.emplace_back(from.enums[index]).values) {
      if (value.member.base != BaseType::kObject) continue;
      value.member.index = ObjectIndex(from, value.member.index);
    }
  }
  return entry->second;
}

void TypeImporter::Renumber(const SchemaModel& from, Type& type) {
  if (type.index < 0) return;
  const bool is_object = type.base == BaseType::kObject || type.element == BaseType::kObject;
  type.index = is_object ? ObjectIndex(from, type.index) : EnumIndex(from, type.index);
}

void TypeImporter::Renumber(const SchemaModel& from, Field& field) {
  Renumber(from, field.type);
  if (field.nested_root >= 0) field.nested_root = ObjectIndex(from, field.nested_root);
}

// A list and not recursion, as a stranger's schema may be one long chain of tables.
void TypeImporter::RenumberPending(const SchemaModel& from) {
  while (!pending_.empty()) {
    const int32_t index = pending_.back();
    pending_.pop_back();
    std::vector<Field> fields = std::move(into_.objects[index].fields);
    for (Field& field : fields) Renumber(from, field);
    into_.objects[index].fields = std::move(fields);
  }
}

}  // namespace dquob
