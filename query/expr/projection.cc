#include "query/expr/projection.h"

#include <algorithm>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "base/status.h"
#include "query/expr/array/hooks.h"
#include "query/expr/compiled.h"
#include "query/expr/scalar_projection.h"
#include "schemas/builder.h"
#include "schemas/copy.h"
#include "schemas/model.h"
#include "schemas/type_importer.h"

namespace dquob::expr {
namespace {

constexpr std::string_view kRootName = "Row";

class SchemaMaker {
 public:
  void Add(const Column& column) {
    const ValueType& type = column.value->type;
    Field field{.name = column.name, .type = type.stored, .nested_root = type.nested_root};
    if (field.type.base == BaseType::kArray) {
      field.type.base = BaseType::kVector;
      field.type.fixed_length = 0;
    }
    if (type.schema) field = importer_.Import(type.model(), std::move(field));
    if (field.type.base == BaseType::kUnionTag || field.type.element == BaseType::kUnionTag) {
      UseTagAsEnum(field.type);
    }
    if (field.type.base == BaseType::kUnion || field.type.element == BaseType::kUnion) {
      Field tag{.name = field.name + "_type", .type = field.type};
      (tag.type.base == BaseType::kUnion ? tag.type.base : tag.type.element) = BaseType::kUnionTag;
      AppendField(root_, std::move(tag));
    }
    if (IsScalar(field.type.base)) {
      field.optional = column.optional || column.value->nullable;
      field.no_default = !field.optional;
      if (!field.optional && field.type.index >= 0) {
        field.default_integer = EnumDefault(model_.enums[field.type.index]);
      }
    }
    positions_.push_back(root_.fields.size());
    AppendField(root_, std::move(field));
  }

  // For each column, its place among the fields.
  const std::vector<size_t>& positions() const { return positions_; }

  absl::StatusOr<Schema> Finish() {
    root_.name = kRootName;
    model_.root = static_cast<int32_t>(model_.objects.size());
    model_.objects.push_back(std::move(root_));
    return MakeSchema(std::move(model_));
  }

 private:
  // A default must be one of the enum's values.
  static int64_t EnumDefault(const Enum& type) {
    const bool zero_serves = type.bit_flags || type.values.empty() ||
                             std::ranges::count(type.values, 0, &EnumValue::value) != 0;
    return zero_serves ? 0 : type.values[0].value;
  }

  // A tag cannot stand without its union, so it becomes an enum with the same names.
  void UseTagAsEnum(Type& type) {
    Enum names = model_.enums[type.index];
    names.name += "Type";
    names.is_union = false;
    names.underlying = BaseType::kUint8;
    for (EnumValue& value : names.values) value.member = {};
    type.index = static_cast<int32_t>(model_.enums.size());
    (type.base == BaseType::kUnionTag ? type.base : type.element) = BaseType::kUint8;
    model_.enums.push_back(std::move(names));
  }

  SchemaModel model_;
  TypeImporter importer_{model_};
  Object root_;
  std::vector<size_t> positions_;
};

class TableProjection final : public Projection {
 public:
  TableProjection(Schema schema, const Nodes& values, const std::vector<size_t>& positions)
      : schema_(std::move(schema)), values_(values) {
    for (size_t i = 0; i < values.size(); ++i) {
      outputs_.push_back({values[i]->type, &ModelOf(schema_).root_table().fields[positions[i]]});
    }
  }

  const Schema& schema() const override { return schema_; }

  absl::StatusOr<Record> Run(const Row& row) override {
    const std::span<const Value> values = values_.Evaluate(row);
    if (!values_.error().ok()) return values_.error();
    builder_.Clear();
    const Builder::Table table = builder_.StartTable();
    for (size_t i = 0; i < values.size(); ++i) {
      if (!values[i].null()) Write(outputs_[i].type, *outputs_[i].field, values[i]);
    }
    return builder_.FinishRecord(builder_.EndTable(table), schema_);
  }

 private:
  struct Output {
    ValueType type;
    const Field* field;
  };

  void Write(const ValueType& type, const Field& field, const Value& value) {
    switch (type.kind) {
      case Kind::kFloat:
      case Kind::kDouble:
        builder_.AddReal(field, value.real());
        break;
      case Kind::kText:
        builder_.AddRef(field.offset, builder_.String(value.text()));
        break;
      case Kind::kObject:
        WriteObject(type, field, value.address());
        break;
      case Kind::kUnion:
        WriteUnion(type, field, value);
        break;
      case Kind::kVector:
        builder_.AddRef(field.offset, CopyVector(type, field, value));
        break;
      case Kind::kArray:
        builder_.AddRef(field.offset, arrays_.Write(type, value));
        break;
      default:
        builder_.AddInteger(field, value.integer());
    }
  }

  void WriteObject(const ValueType& type, const Field& field, const uint8_t* address) {
    const Object& object = type.object();
    if (object.is_struct) {
      builder_.AddStruct(field.offset, address, object.size, object.alignment);
    } else {
      builder_.AddRef(field.offset, copier_.Table(type.model(), object, address));
    }
  }

  void WriteUnion(const ValueType& type, const Field& field, const Value& value) {
    const Type& member = *UnionMember(type.model().enums[type.stored.index], value.tag());
    builder_.Add(TagSlot(field), value.tag());
    builder_.AddRef(field.offset, copier_.Value(type.model(), member, value.address()));
  }

  Ref CopyVector(const ValueType& type, const Field& field, const Value& vector) {
    // A vector's length comes just before its first element.
    const auto start = [](const uint8_t* first) { return first - sizeof(uint32_t); };
    if (type.nested_root >= 0) return copier_.NestedBuffer(start(vector.address()));
    if (type.stored.element != BaseType::kUnion) {
      // An array of numbers that a function gave belongs to no schema.
      static const SchemaModel* const no_types = new SchemaModel;
      const SchemaModel& model = type.schema ? type.model() : *no_types;
      return copier_.Elements(model, type.stored.ElementType(), vector.address(), vector.length());
    }
    const Type tags{
        .base = BaseType::kVector, .element = BaseType::kUnionTag, .index = type.stored.index};
    builder_.AddRef(TagSlot(field), copier_.Value(type.model(), tags, start(vector.tags())));
    return copier_.UnionVector(type.model(), type.model().enums[type.stored.index],
                               start(vector.tags()), start(vector.address()));
  }

  Schema schema_;
  Values values_;
  std::vector<Output> outputs_;
  Builder builder_;
  Copier copier_{builder_};
  ArrayWriter arrays_{builder_, copier_};
};

}  // namespace

absl::StatusOr<std::unique_ptr<Projection>> Projection::Compile(std::span<const Column> columns) {
  SchemaMaker maker;
  Nodes values;
  for (const Column& column : columns) {
    maker.Add(column);
    values.push_back(column.value);
  }
  DQUOB_ASSIGN_OR_RETURN(Schema schema, maker.Finish());
  if (std::unique_ptr<Projection> scalar = MakeScalarProjection(schema, values)) return scalar;
  return std::make_unique<TableProjection>(std::move(schema), values, maker.positions());
}

}  // namespace dquob::expr
