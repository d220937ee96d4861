#include "query/push/weigh.h"

#include <algorithm>

#include "schemas/access.h"

namespace dquob {
namespace {

// Each method adds to the weight, and says whether that has passed the limit.
class Scale {
 public:
  Scale(const SchemaModel& model, size_t limit) : model_(model), limit_(limit) {}

  bool AddField(const Field& field, const uint8_t* table) {
    const uint8_t* at = field.deprecated ? nullptr : FieldAt(table, field.offset);
    if (at == nullptr) return false;
    if (field.type.base != BaseType::kUnion) return AddValue(field.type, at);
    const uint8_t* tag = FieldAt(table, TagSlot(field));
    const Type* member =
        tag != nullptr ? UnionMember(model_.enums[field.type.index], *tag) : nullptr;
    return member != nullptr && AddValue(*member, at);
  }

 private:
  bool Add(size_t bytes) { return (weight_ += bytes) > limit_; }

  // `at` holds the value, or the offset that leads to it.
  bool AddValue(const Type& type, const uint8_t* at) {
    if (type.base == BaseType::kString) return Add(2 * kOffsetBytes + VectorLength(Follow(at)));
    if (type.base == BaseType::kVector) return AddVector(type.ElementType(), Follow(at));
    if (type.base != BaseType::kObject || IsStruct(model_, type)) return false;
    return Add(2 * kOffsetBytes) ||
           std::ranges::any_of(model_.objects[type.index].fields,
                               [&](const Field& field) { return AddField(field, Follow(at)); });
  }

  bool AddVector(const Type& element, const uint8_t* vector) {
    const size_t count = VectorLength(vector);
    const bool holds_tables = element.base == BaseType::kObject && !IsStruct(model_, element);
    if (element.base != BaseType::kString && !holds_tables) {
      return Add(2 * kOffsetBytes + count * InlineSize(model_, element));
    }
    for (size_t i = 0; i < count; ++i) {
      if (AddValue(element, VectorData(vector) + i * kOffsetBytes)) return true;
    }
    return false;
  }

  const SchemaModel& model_;
  const size_t limit_;
  size_t weight_ = 0;
};

}  // namespace

bool Outweighs(const SchemaModel& model, std::span<const Field* const> fields, const uint8_t* table,
               size_t bytes) {
  Scale scale(model, bytes);
  return std::ranges::any_of(fields,
                             [&](const Field* field) { return scale.AddField(*field, table); });
}

}  // namespace dquob
