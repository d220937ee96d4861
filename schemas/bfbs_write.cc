#include <algorithm>
#include <bit>
#include <numeric>
#include <string>
#include <string_view>
#include <vector>

#include "base/limits.h"
#include "base/status.h"
#include "schemas/bfbs.h"
#include "schemas/bfbs_layout.h"
#include "schemas/builder.h"

namespace dquob {
namespace {

using namespace bfbs;  // NOLINT(google-build-using-namespace): this file is all about them.

// Where each of `items` goes when they are sorted by name, as other tools' look-ups need.
template <typename Named>
std::vector<int32_t> SortedPositions(const std::vector<Named>& items) {
  std::vector<int32_t> order(items.size());
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(),
            [&](int32_t a, int32_t b) { return items[a].name < items[b].name; });
  std::vector<int32_t> positions(items.size());
  for (size_t i = 0; i < order.size(); ++i) positions[order[i]] = static_cast<int32_t>(i);
  return positions;
}

// FlatBuffers reads a binary schema only if its nested roots are named from within their namespace.
std::string_view RelativeName(std::string_view name, std::string_view from) {
  const std::string_view space = from.substr(0, from.rfind('.') + 1);
  return name.starts_with(space) ? name.substr(space.size()) : name;
}

class ModelWriter {
 public:
  explicit ModelWriter(const SchemaModel& model)
      : model_(model),
        object_at_(SortedPositions(model.objects)),
        enum_at_(SortedPositions(model.enums)) {}

  absl::StatusOr<std::vector<uint8_t>> Write() {
    std::vector<Ref> objects(model_.objects.size());
    for (size_t i = 0; i < objects.size(); ++i) {
      objects[object_at_[i]] = WriteObject(model_.objects[i]);
    }
    std::vector<Ref> enums(model_.enums.size());
    for (size_t i = 0; i < enums.size(); ++i) {
      enums[enum_at_[i]] = WriteEnum(static_cast<int32_t>(i));
    }
    const Builder::Table table = out_.StartTable();
    out_.AddRef(kSchemaObjects, out_.RefVector(objects));
    out_.AddRef(kSchemaEnums, out_.RefVector(enums));
    AddText(kSchemaIdentifier, model_.file_identifier);
    AddText(kSchemaExtension, "");
    out_.AddRef(kSchemaRoot, objects[object_at_[model_.root]]);
    DQUOB_ASSIGN_OR_RETURN(const Bytes bytes, out_.Finish(out_.EndTable(table), kIdentifier));
    if (bytes.size() > kMaxSchemaBytes) return SchemaTooLarge();
    return std::vector<uint8_t>(bytes.begin(), bytes.end());
  }

 private:
  void AddText(uint16_t slot, std::string_view text) { out_.AddRef(slot, out_.String(text)); }

  template <typename T>
  void AddUnlessZero(uint16_t slot, T value) {
    if (value != T{}) out_.Add(slot, value);
  }

  Ref WriteType(const Type& type) {
    const Builder::Table table = out_.StartTable();
    AddUnlessZero(kTypeBase, static_cast<uint8_t>(type.base));
    AddUnlessZero(kTypeElement, static_cast<uint8_t>(type.element));
    if (type.index >= 0) {
      const bool is_object = type.base == BaseType::kObject || type.element == BaseType::kObject;
      out_.Add(kTypeIndex, (is_object ? object_at_ : enum_at_)[type.index]);
    }
    AddUnlessZero(kTypeFixedLength, type.fixed_length);
    if (IsScalar(type.base)) out_.Add(kTypeBaseSize, static_cast<uint32_t>(ScalarSize(type.base)));
    if (type.element != BaseType::kNone) {
      out_.Add(kTypeElementSize, static_cast<uint32_t>(InlineSize(model_, type.ElementType())));
    }
    return out_.EndTable(table);
  }

  // flatc gives an attribute with no value the value "0".
  Ref WriteAttribute(std::string_view key, std::string_view value = "0") {
    const Builder::Table table = out_.StartTable();
    AddText(kAttributeKey, key);
    AddText(kAttributeValue, value);
    return out_.EndTable(table);
  }

  Ref WriteAttributes(const Object& object, const Field& field) {
    std::vector<Ref> sorted;
    if (field.type.days) {
      sorted.push_back(WriteAttribute(field.type.timestamp ? kDateAttribute : kDaysAttribute));
    }
    if (field.type.duration) sorted.push_back(WriteAttribute(kDurationAttribute));
    const int32_t nested = field.nested_root;
    if (nested >= 0)
      sorted.push_back(WriteAttribute(kNestedIndexAttribute, Cat(object_at_[nested])));
    if (field.no_default) sorted.push_back(WriteAttribute(kNoDefaultAttribute));
    if (!field.hash.empty()) sorted.push_back(WriteAttribute("hash", field.hash));
    // Many fields can name one type, so a long name is not written once the limit is passed.
    if (nested >= 0 && out_.size() <= kMaxSchemaBytes) {
      sorted.push_back(WriteAttribute("nested_flatbuffer",
                                      RelativeName(model_.objects[nested].name, object.name)));
    }
    if (field.type.timestamp) sorted.push_back(WriteAttribute("timestamp"));
    return sorted.empty() ? Ref{} : out_.RefVector(sorted);
  }

  Ref WriteField(const Object& object, size_t id) {
    const Field& field = object.fields[id];
    const Builder::Table table = out_.StartTable();
    AddText(kFieldName, field.name);
    out_.AddRef(kFieldType, WriteType(field.type));
    AddUnlessZero(kFieldId, static_cast<uint16_t>(id));
    AddUnlessZero(kFieldOffset, field.offset);
    AddUnlessZero(kFieldDefaultInteger, field.default_integer);
    AddUnlessZero(kFieldDefaultReal, std::bit_cast<uint64_t>(field.default_real));
    AddUnlessZero(kFieldDeprecated, field.deprecated);
    AddUnlessZero(kFieldRequired, field.required);
    AddUnlessZero(kFieldKey, field.key);
    out_.AddRef(kFieldAttributes, WriteAttributes(object, field));
    if (object.is_struct) {
      const size_t next =
          id + 1 < object.fields.size() ? object.fields[id + 1].offset : object.size;
      const size_t end = field.offset + InlineSize(model_, field.type);
      AddUnlessZero(kFieldPadding, static_cast<uint16_t>(next - end));
    } else {
      AddUnlessZero(kFieldOptional, IsScalar(field.type.base) ? field.optional : !field.required);
    }
    return out_.EndTable(table);
  }

  Ref WriteObject(const Object& object) {
    const std::vector<int32_t> field_at = SortedPositions(object.fields);
    std::vector<Ref> fields(object.fields.size());
    for (size_t id = 0; id < fields.size(); ++id) fields[field_at[id]] = WriteField(object, id);
    const Builder::Table table = out_.StartTable();
    AddText(kObjectName, object.name);
    out_.AddRef(kObjectFields, out_.RefVector(fields));
    AddUnlessZero(kObjectIsStruct, object.is_struct);
    AddUnlessZero(kObjectAlignment, object.alignment);
    AddUnlessZero(kObjectSize, object.size);
    return out_.EndTable(table);
  }

  Ref WriteEnum(int32_t index) {
    const Enum& type = model_.enums[index];
    std::vector<Ref> values;
    for (const EnumValue& value : type.values) {
      const Builder::Table table = out_.StartTable();
      AddText(kValueName, value.name);
      AddUnlessZero(kValueNumber, value.value);
      out_.AddRef(kValueMember, WriteType(value.member));
      values.push_back(out_.EndTable(table));
    }
    const Builder::Table table = out_.StartTable();
    AddText(kEnumName, type.name);
    out_.AddRef(kEnumValues, out_.RefVector(values));
    AddUnlessZero(kEnumIsUnion, type.is_union);
    const BaseType underlying = type.is_union ? BaseType::kUnionTag : type.underlying;
    out_.AddRef(kEnumUnderlying, WriteType({.base = underlying, .index = index}));
    if (type.bit_flags) {
      const Ref attribute = WriteAttribute("bit_flags");
      out_.AddRef(kEnumAttributes, out_.RefVector({&attribute, 1}));
    }
    return out_.EndTable(table);
  }

  const SchemaModel& model_;
  const std::vector<int32_t> object_at_;
  const std::vector<int32_t> enum_at_;
  Builder out_;
};

}  // namespace

absl::StatusOr<std::vector<uint8_t>> WriteBfbs(const SchemaModel& model) {
  return ModelWriter(model).Write();
}

}  // namespace dquob
