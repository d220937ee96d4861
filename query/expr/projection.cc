#include "query/expr/projection.h"

#include <algorithm>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "base/status.h"
#include "query/expr/compiled.h"
#include "query/expr/field_writer.h"
#include "query/expr/scalar_projection.h"
#include "schemas/builder.h"
#include "schemas/copy.h"
#include "schemas/model.h"
#include "schemas/shape_fields.h"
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
    if (type.kind == Kind::kArray && type.rank != 1) shaped_.push_back(root_.fields.size());
    AppendField(root_, std::move(field));
  }

  absl::StatusOr<Schema> Finish() {
    AddHiddenShapes();
    root_.name = kRootName;
    model_.root = static_cast<int32_t>(model_.objects.size());
    model_.objects.push_back(std::move(root_));
    return MakeSchema(std::move(model_));
  }

 private:
  // They come last, so that each column has the id of its place in the list.
  void AddHiddenShapes() {
    if (shaped_.empty()) return;
    absl::flat_hash_set<std::string> names;
    for (const Field& field : root_.fields) names.insert(field.name);
    for (const size_t position : shaped_) {
      std::string name = Cat(root_.fields[position].name, kHiddenShapeSuffix);
      if (names.contains(name) || names.contains(root_.fields[position].name + "_shape")) continue;
      AppendField(root_, {.name = std::move(name),
                          .type = {.base = BaseType::kVector, .element = BaseType::kUint32}});
    }
  }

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
  std::vector<size_t> shaped_;  // The fields whose arrays may have several axes.
};

class TableProjection final : public Projection {
 public:
  TableProjection(Schema schema, const Nodes& values)
      : schema_(std::move(schema)), values_(values) {
    const Object& table = ModelOf(schema_).root_table();
    for (const Field& field : table.fields) {
      if (outputs_.size() == values.size()) break;
      const bool is_tag =
          field.type.base == BaseType::kUnionTag || field.type.element == BaseType::kUnionTag;
      if (is_tag) continue;
      const Node& value = *values[outputs_.size()];
      const Field* shape = value.kind() == Kind::kArray ? FindHiddenShape(table, field) : nullptr;
      outputs_.push_back({value.type, &field, shape, IsDeferred(value)});
    }
    // A column may have taken a hidden field's name.
    for (Output& output : outputs_) {
      if (output.shape != nullptr && output.shape <= outputs_.back().field) output.shape = nullptr;
    }
  }

  const Schema& schema() const override { return schema_; }

  absl::StatusOr<Record> Run(const Row& row) override {
    const std::span<const Value> values = values_.Evaluate(row);
    if (!values_.error().ok()) return values_.error();
    Builder& builder = writer_.builder();
    builder.Clear();
    const Builder::Table table = builder.StartTable();
    for (size_t i = 0; i < values.size(); ++i) {
      const Output& output = outputs_[i];
      if (values[i].null()) continue;
      if (output.is_deferred) {
        builder.AddRef(output.field->offset, writer_.arrays().WriteDeferred(values[i]));
      } else {
        writer_.Write(output.type, *output.field, values[i]);
      }
      if (output.shape != nullptr) {
        builder.AddRef(output.shape->offset, writer_.arrays().WriteShape(values[i]));
      }
    }
    return builder.FinishRecord(builder.EndTable(table), schema_);
  }

 private:
  struct Output {
    ValueType type;
    const Field* field;
    const Field* shape;  // Its hidden one, or null.
    bool is_deferred;
  };

  Schema schema_;
  Values values_;
  std::vector<Output> outputs_;
  FieldWriter writer_;
};

}  // namespace

absl::StatusOr<Schema> Projection::SchemaOf(std::span<const Column> columns) {
  SchemaMaker maker;
  for (const Column& column : columns) maker.Add(column);
  return maker.Finish();
}

std::unique_ptr<Projection> Projection::Compile(const Schema& schema,
                                                std::span<const Column> columns) {
  Nodes values;
  for (const Column& column : columns) values.push_back(column.value);
  if (std::unique_ptr<Projection> scalar = MakeScalarProjection(schema, values)) return scalar;
  for (NodePtr& value : values) value = Deferred(value);
  return std::make_unique<TableProjection>(schema, values);
}

}  // namespace dquob::expr
