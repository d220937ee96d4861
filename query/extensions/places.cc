#include "query/extensions/places.h"

#include <cstddef>
#include <cstdint>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "schemas/access.h"
#include "schemas/model.h"

namespace dquob {
namespace {

static_assert(DQUOB_STORED_FLOAT == static_cast<int>(BaseType::kFloat));
static_assert(DQUOB_STORED_ARRAY == static_cast<int>(BaseType::kArray));

}  // namespace

// Reads only the original record, so that nothing a visitor writes to a copy can mislead it.
class PluginSchema::Walk {
 public:
  Walk(const PluginSchema& schema, Bytes record,
       const std::function<void(const dquob_place&)>& visitor)
      : schema_(schema), model_(ModelOf(schema.schema_)), record_(record), visitor_(visitor) {}

  void Run() { Table(model_.root, Follow(record_.data())); }

 private:
  bool IsFirstSight(const uint8_t* at, const Type& type) {
    return seen_.emplace(at, type.base, type.element, type.index).second;
  }

  void Table(int32_t object, const uint8_t* table) {
    if (!IsFirstSight(table, {.base = BaseType::kObject, .index = object})) return;
    size_t position = 0;
    for (const Field& field : model_.objects[object].fields) {
      if (field.deprecated) continue;
      const dquob_field& described = schema_.fields_[object][position++];
      const uint8_t* at = dquob::FieldAt(table, field.offset);
      if (at == nullptr) continue;
      const Type& type = field.type;
      if (type.base == BaseType::kUnion || type.element == BaseType::kUnion) {
        Unions(type, dquob::FieldAt(table, TagSlot(field)), Follow(at));
      } else if (IsTable(type.base, type.index)) {
        Table(type.index, Follow(at));
      } else if (type.base == BaseType::kVector || type.base == BaseType::kString) {
        Sequence(field, described, Follow(at));
      } else {
        visitor_({.field = &described, .offset = Offset(at), .count = 1});
      }
    }
  }

  void Sequence(const Field& field, const dquob_field& described, const uint8_t* vector) {
    const Type& type = field.type;
    const uint8_t* first = VectorData(vector);
    const size_t count = VectorLength(vector);
    if (type.element == BaseType::kString) return;
    const bool is_new = IsFirstSight(vector, type);
    if (IsTable(type.element, type.index)) {
      for (size_t i = 0; is_new && i < count; ++i) Table(type.index, Follow(first + 4 * i));
      return;
    }
    visitor_(
        {.field = &described, .offset = Offset(first), .count = count, .repeat = is_new ? 0 : 1});
    if (field.nested_root >= 0 && count > 0) Table(field.nested_root, Follow(first));
  }

  void Unions(const Type& type, const uint8_t* tag, const uint8_t* value) {
    if (tag == nullptr) return;
    const Enum& members = model_.enums[type.index];
    if (type.base == BaseType::kUnion) {
      Member(members, *tag, value);
      return;
    }
    const uint8_t* tags = VectorData(Follow(tag));
    for (size_t i = 0; i < VectorLength(value); ++i) {
      const uint8_t* offset = VectorData(value) + 4 * i;
      if (tags[i] != 0) Member(members, tags[i], Follow(offset));
    }
  }

  void Member(const Enum& members, uint8_t tag, const uint8_t* value) {
    const Type* member = UnionMember(members, tag);
    if (member != nullptr && IsTable(member->base, member->index)) Table(member->index, value);
  }

  bool IsTable(BaseType base, int32_t index) const {
    return base == BaseType::kObject && !model_.objects[index].is_struct;
  }
  size_t Offset(const uint8_t* at) const { return static_cast<size_t>(at - record_.data()); }

  const PluginSchema& schema_;
  const SchemaModel& model_;
  const Bytes record_;
  const std::function<void(const dquob_place&)>& visitor_;
  absl::flat_hash_set<std::tuple<const uint8_t*, BaseType, BaseType, int32_t>> seen_;
};

PluginSchema::PluginSchema(Schema schema) : schema_(std::move(schema)) {
  for (const Object& object : ModelOf(schema_).objects) {
    std::vector<dquob_field>& fields = fields_.emplace_back();
    for (const Field& field : object.fields) {
      if (field.deprecated) continue;
      fields.push_back({.name = field.name.c_str(),
                        .stored = static_cast<uint32_t>(field.type.base),
                        .element = static_cast<uint32_t>(field.type.element),
                        .object = field.type.index,
                        .offset = field.offset});
    }
  }
}

const dquob_field* PluginSchema::FieldAt(int32_t object, size_t index) const {
  const auto which = static_cast<size_t>(object == DQUOB_ROOT ? ModelOf(schema_).root : object);
  return which < fields_.size() && index < fields_[which].size() ? &fields_[which][index] : nullptr;
}

void PluginSchema::Visit(Bytes record,
                         const std::function<void(const dquob_place&)>& visitor) const {
  Walk(*this, record, visitor).Run();
}

}  // namespace dquob
