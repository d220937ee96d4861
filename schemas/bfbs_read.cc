#include <algorithm>
#include <initializer_list>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "absl/strings/numbers.h"
#include "base/limits.h"
#include "base/status.h"
#include "schemas/access.h"
#include "schemas/bfbs.h"
#include "schemas/bfbs_layout.h"
#include "schemas/verifier.h"

namespace dquob {
namespace {

using namespace bfbs;  // NOLINT(google-build-using-namespace): this file is all about them.

// Reflection's number for a vector with 64-bit offsets. Validation refuses it, if it is reached.
constexpr auto kVector64 = static_cast<BaseType>(18);

// Describes as much of `reflection.fbs` as is read below. The rest counts as deprecated.
SchemaModel ReflectionModel() {
  using enum BaseType;
  enum : int32_t { kSchema, kObjectTable, kField, kEnum, kValue, kType, kAttribute };
  const auto table = [](int32_t index) { return Type{.base = kObject, .index = index}; };
  const auto tables = [](int32_t index) { return Type{kVector, kObject, index}; };
  const auto may = [](const char* name, uint16_t slot, Type type) {
    return Field{.name = name, .type = type, .offset = slot};
  };
  const auto must = [](const char* name, uint16_t slot, Type type) {
    return Field{.name = name, .type = type, .offset = slot, .required = true};
  };

  SchemaModel model{.file_identifier = std::string(kIdentifier)};
  const auto add = [&](const char* name, std::initializer_list<Field> fields) {
    Object& object = model.objects.emplace_back(Object{.name = name});
    for (const Field& field : fields) {
      while (4 + 2 * object.fields.size() < field.offset) AppendField(object, {.deprecated = true});
      AppendField(object, field);
    }
  };
  add("binary schema",
      {must("objects", kSchemaObjects, tables(kObjectTable)),
       must("enums", kSchemaEnums, tables(kEnum)), may("file_ident", kSchemaIdentifier, {kString}),
       may("root_table", kSchemaRoot, table(kObjectTable))});
  add("Object",
      {must("name", kObjectName, {kString}), must("fields", kObjectFields, tables(kField)),
       may("is_struct", kObjectIsStruct, {kBool}), may("minalign", kObjectAlignment, {kInt32}),
       may("bytesize", kObjectSize, {kInt32})});
  add("Field",
      {must("name", kFieldName, {kString}), must("type", kFieldType, table(kType)),
       may("id", kFieldId, {kUint16}), may("offset", kFieldOffset, {kUint16}),
       may("default_integer", kFieldDefaultInteger, {kInt64}),
       may("default_real", kFieldDefaultReal, {kDouble}),
       may("deprecated", kFieldDeprecated, {kBool}), may("required", kFieldRequired, {kBool}),
       may("key", kFieldKey, {kBool}), may("attributes", kFieldAttributes, tables(kAttribute)),
       may("optional", kFieldOptional, {kBool}), may("offset64", kFieldOffset64, {kBool})});
  add("Enum", {must("name", kEnumName, {kString}), must("values", kEnumValues, tables(kValue)),
               may("is_union", kEnumIsUnion, {kBool}),
               must("underlying_type", kEnumUnderlying, table(kType)),
               may("attributes", kEnumAttributes, tables(kAttribute))});
  add("EnumVal", {must("name", kValueName, {kString}), may("value", kValueNumber, {kInt64}),
                  may("union_type", kValueMember, table(kType))});
  add("Type",
      {may("base_type", kTypeBase, {kInt8}), may("element", kTypeElement, {kInt8}),
       may("index", kTypeIndex, {kInt32}), may("fixed_length", kTypeFixedLength, {kUint16})});
  add("KeyValue",
      {must("key", kAttributeKey, {kString}), may("value", kAttributeValue, {kString})});
  return model;
}

// A verified table, or an absent one, which has every default.
class Node {
 public:
  explicit Node(const uint8_t* table) : table_(table) {}

  bool present() const { return table_ != nullptr; }

  template <typename T>
  T Get(uint16_t slot, T absent = 0) const {
    const uint8_t* at = Find(slot);
    return at == nullptr ? absent : Load<T>(at);
  }
  bool Flag(uint16_t slot) const { return Get<uint8_t>(slot) != 0; }
  std::string_view Text(uint16_t slot) const {
    const uint8_t* at = Find(slot);
    return at == nullptr ? "" : StringAt(Follow(at));
  }
  Node Child(uint16_t slot) const {
    const uint8_t* at = Find(slot);
    return Node(at == nullptr ? nullptr : Follow(at));
  }
  size_t Count(uint16_t slot) const {
    const uint8_t* at = Find(slot);
    return at == nullptr ? 0 : VectorLength(Follow(at));
  }
  Node Element(uint16_t slot, size_t i) const {
    return Node(Follow(VectorData(Follow(Find(slot))) + i * sizeof(uint32_t)));
  }

  std::optional<std::string_view> Attribute(uint16_t slot, std::string_view key) const {
    for (size_t i = 0; i < Count(slot); ++i) {
      const Node attribute = Element(slot, i);
      if (attribute.Text(kAttributeKey) == key) return attribute.Text(kAttributeValue);
    }
    return std::nullopt;
  }

 private:
  const uint8_t* Find(uint16_t slot) const { return present() ? FieldAt(table_, slot) : nullptr; }

  const uint8_t* table_;
};

Type ReadType(Node node) {
  return {.base = static_cast<BaseType>(node.Get<uint8_t>(kTypeBase)),
          .element = static_cast<BaseType>(node.Get<uint8_t>(kTypeElement)),
          .index = node.Get<int32_t>(kTypeIndex, -1),
          .fixed_length = node.Get<uint16_t>(kTypeFixedLength)};
}

class ModelReader {
 public:
  absl::StatusOr<SchemaModel> Read(Node schema) {
    SchemaModel model{.root = -1, .file_identifier = Keep(schema.Text(kSchemaIdentifier))};
    for (size_t i = 0; i < schema.Count(kSchemaObjects) && !spent(); ++i) {
      const std::string_view name = schema.Element(kSchemaObjects, i).Text(kObjectName);
      model.objects.push_back({.name = Keep(name)});
      objects_.emplace(name, static_cast<int32_t>(i));
    }
    for (size_t i = 0; i < model.objects.size() && !spent(); ++i) {
      DQUOB_RETURN_IF_ERROR(ReadObject(schema.Element(kSchemaObjects, i), model.objects[i]));
    }
    for (size_t i = 0; i < schema.Count(kSchemaEnums) && !spent(); ++i) {
      model.enums.push_back(ReadEnum(schema.Element(kSchemaEnums, i)));
    }
    if (spent()) return SchemaTooLarge();
    if (const Node root = schema.Child(kSchemaRoot); root.present()) {
      const auto found = objects_.find(root.Text(kObjectName));
      if (found == objects_.end()) return Invalid("the schema's root table is not among its types");
      model.root = found->second;
    }
    return model;
  }

 private:
  // Shared names and tables could make a model far larger than its file, so each one is counted.
  std::string Keep(std::string_view text) {
    constexpr size_t kLeastBytesOfAnEntry = 16;
    bytes_ += kLeastBytesOfAnEntry + text.size();
    return spent() ? "" : std::string(text);
  }
  bool spent() const { return bytes_ > kMaxSchemaBytes; }

  absl::Status ReadObject(Node node, Object& object) {
    object.is_struct = node.Flag(kObjectIsStruct);
    object.alignment = node.Get<uint32_t>(kObjectAlignment);
    object.size = node.Get<uint32_t>(kObjectSize);
    const size_t count = node.Count(kObjectFields);
    if (count > size_t{UINT16_MAX} + 1) return Invalid(object.name, " has too many fields");
    object.fields.resize(count);
    std::vector<bool> seen(count);
    for (size_t i = 0; i < count; ++i) {
      const Node field = node.Element(kObjectFields, i);
      const auto id = field.Get<uint16_t>(kFieldId);
      if (id >= count || seen[id]) {
        return Invalid("the field ids of ", object.name, " are not 0, 1, 2 and so on");
      }
      seen[id] = true;
      object.fields[id] = ReadField(field, object.name);
    }
    return absl::OkStatus();
  }

  Field ReadField(Node node, std::string_view scope) {
    Field field{.name = Keep(node.Text(kFieldName)),
                .type = ReadType(node.Child(kFieldType)),
                .offset = node.Get<uint16_t>(kFieldOffset),
                .default_integer = node.Get<int64_t>(kFieldDefaultInteger),
                .default_real = node.Get<double>(kFieldDefaultReal),
                .optional = node.Flag(kFieldOptional),
                .required = node.Flag(kFieldRequired),
                .deprecated = node.Flag(kFieldDeprecated),
                .key = node.Flag(kFieldKey)};
    if (node.Flag(kFieldOffset64)) field.type = {.base = kVector64};
    field.type.timestamp = node.Attribute(kFieldAttributes, "timestamp").has_value();
    const std::string_view days = field.type.timestamp ? kDateAttribute : kDaysAttribute;
    field.type.days = node.Attribute(kFieldAttributes, days).has_value();
    field.type.duration = node.Attribute(kFieldAttributes, kDurationAttribute).has_value();
    field.no_default = node.Attribute(kFieldAttributes, kNoDefaultAttribute).has_value();
    if (const auto hash = node.Attribute(kFieldAttributes, "hash")) field.hash = Keep(*hash);
    if (const auto index = node.Attribute(kFieldAttributes, kNestedIndexAttribute)) {
      if (!absl::SimpleAtoi(ToAbsl(*index), &field.nested_root)) field.nested_root = -1;
    } else if (const auto name = node.Attribute(kFieldAttributes, "nested_flatbuffer")) {
      field.nested_root = Resolve(*name, scope);
    }
    return field;
  }

  // Looks for `name` in each namespace that encloses the type `scope`, from the innermost.
  int32_t Resolve(std::string_view name, std::string_view scope) {
    while (!spent()) {
      const size_t dot = scope.rfind('.');
      const bool global = dot == std::string_view::npos;
      scope = scope.substr(0, global ? 0 : dot);
      const auto found = objects_.find(Keep(Cat(scope, global ? "" : ".", name)));
      if (found != objects_.end()) return found->second;
      if (global) break;
    }
    return -1;
  }

  Enum ReadEnum(Node node) {
    Enum type{.name = Keep(node.Text(kEnumName)),
              .underlying = ReadType(node.Child(kEnumUnderlying)).base,
              .is_union = node.Flag(kEnumIsUnion),
              .bit_flags = node.Attribute(kEnumAttributes, "bit_flags").has_value()};
    for (size_t i = 0; i < node.Count(kEnumValues) && !spent(); ++i) {
      const Node value = node.Element(kEnumValues, i);
      type.values.push_back({.name = Keep(value.Text(kValueName)),
                             .value = value.Get<int64_t>(kValueNumber),
                             .member = ReadType(value.Child(kValueMember))});
    }
    return type;
  }

  std::map<std::string_view, int32_t> objects_;
  size_t bytes_ = 0;
};

}  // namespace

absl::Status SchemaTooLarge() {
  return absl::ResourceExhaustedError(
      Cat("the schema passes the limit of ", kMaxSchemaBytes >> 20, " MiB"));
}

bool LooksLikeBfbs(Bytes bytes) {
  return bytes.size() >= 8 && std::equal(kIdentifier.begin(), kIdentifier.end(), &bytes[4]);
}

absl::StatusOr<SchemaModel> ReadBfbs(Bytes bfbs) {
  if (bfbs.size() > kMaxSchemaBytes) return SchemaTooLarge();
  if (!LooksLikeBfbs(bfbs)) {
    return Invalid("not a binary schema; make one with `flatc --binary --schema --bfbs-builtins`");
  }
  // Never destroyed, as a node's threads may still read schemas while the program exits.
  static const auto* const kReflection = new SchemaModel(ReflectionModel());
  static const auto* const kVerifier = new Verifier(*kReflection);
  DQUOB_RETURN_IF_ERROR(kVerifier->Verify(bfbs));
  return ModelReader().Read(Node(Follow(bfbs.data())));
}

}  // namespace dquob
