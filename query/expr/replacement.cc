#include "query/expr/replacement.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <utility>

#include "base/status.h"
#include "query/expr/array/array.h"
#include "query/expr/array/nodes.h"
#include "query/expr/binder.h"
#include "query/expr/compiled.h"
#include "query/expr/field_writer.h"
#include "query/expr/names.h"
#include "query/expr/numbers.h"
#include "query/expr/optimiser.h"
#include "query/expr/paths.h"
#include "schemas/access.h"
#include "schemas/shape_fields.h"

namespace dquob::expr {
namespace {

// Whether some values of `from` fit `to`, for two scalars.
bool ScalarMayFit(const ValueType& from, const ValueType& to) {
  if (to.enumeration() != nullptr && from.enumeration() != nullptr) return from == to;
  if (to.is_stored_duration() && from.kind == Kind::kDuration) return true;
  return IsNumber(to.kind) ? IsNumber(from.kind) : from.kind == to.kind;
}

bool MayFit(const ValueType& from, const ValueType& to) {
  if (from.kind == Kind::kNull) return true;
  // Bytes that are declared to hold a record are trusted to be one.
  if (to.kind == Kind::kUnion || to.stored.element == BaseType::kUnion ||
      to.stored.base == BaseType::kUnionTag || to.stored.element == BaseType::kUnionTag ||
      (to.nested_root >= 0 && from != to)) {
    return false;
  }
  if (IsSequence(to.kind)) return IsSequence(from.kind) && MayFit(from.element(), to.element());
  if (to.kind != Kind::kObject) return ScalarMayFit(from, to);
  return from.kind == to.kind && from.stored.index == to.stored.index &&
         from.schema.fingerprint() == to.schema.fingerprint();
}

// A number as `to` holds it; NULL if it does not fit. A real may lose digits to a `float`.
Value Fitted(const Value& value, Kind kind, BaseType to) {
  if (IsReal(to)) {
    const double x = IsFloating(kind) ? value.real() : static_cast<double>(ToWide(value, kind));
    return to == BaseType::kFloat ? RoundToFloat(x) : Value::Real(x);
  }
  if (IsFloating(kind) && !(std::fabs(value.real()) <= 0x1p64)) return {};
  const Wide n = IsFloating(kind) ? static_cast<Wide>(value.real()) : ToWide(value, kind);
  if (IsFloating(kind) && static_cast<double>(n) != value.real()) return {};
  const IntegerRange range = RangeOf(to);
  return n >= range.min && n <= range.max ? Value::Uint(static_cast<uint64_t>(n)) : Value();
}

Array ElementsOf(const ValueType& type, const Value& sequence) {
  if (type.kind == Kind::kArray) return ArrayOf(sequence);
  return Array::Flat(sequence.address(), sequence.length(), ElementSize(type));
}

// The product of the lengths in the field `shape` of `table`; nothing if it has none.
std::optional<double> CellsOf(const Field& shape, const uint8_t* table) {
  const uint8_t* at = FieldAt(table, shape.offset);
  if (at == nullptr || VectorLength(Follow(at)) == 0) return std::nullopt;
  const uint8_t* lengths = VectorData(Follow(at));
  double cells = 1;
  for (size_t i = 0; i < VectorLength(Follow(at)); ++i) {
    cells *= static_cast<double>(
        LoadInteger(shape.type.element, lengths + i * ScalarSize(shape.type.element)));
  }
  return cells;
}

Nodes ValuesOf(const std::vector<Replacement>& replacements) {
  Nodes values;
  for (const Replacement& replacement : replacements) values.push_back(replacement.value);
  return values;
}

class Replacing final : public Projection {
 public:
  Replacing(Schema schema, size_t input, std::vector<Replacement> replacements)
      : schema_(std::move(schema)),
        input_(input),
        replacements_(std::move(replacements)),
        values_(ValuesOf(replacements_)) {
    for (const Field& field : ModelOf(schema_).root_table().fields) {
      if (field.deprecated || std::ranges::count(replacements_, &field, &Replacement::field) > 0) {
        continue;
      }
      copied_.push_back(&field);
    }
    for (const Replacement& replacement : replacements_) {
      const Field* shape = FindShapeField(ModelOf(schema_).root_table(), *replacement.field);
      shapes_.push_back(std::ranges::count(copied_, shape) > 0 ? shape : nullptr);
      std::erase(copied_, shapes_.back());
    }
  }

  const Schema& schema() const override { return schema_; }

  absl::StatusOr<Record> Run(const Row& row) override {
    const std::span<const Value> values = values_.Evaluate(row);
    if (values.empty()) return values_.error();
    Builder& builder = writer_.builder();
    builder.Clear();
    const Builder::Table table = builder.StartTable();
    const uint8_t* root = Follow(row.inputs[input_].record);
    for (const Field* field : copied_) writer_.copier().AddField(ModelOf(schema_), *field, root);
    for (size_t i = 0; i < values.size(); ++i) {
      const Field& field = *replacements_[i].field;
      if (Write(replacements_[i].value->type, field, values[i])) {
        if (shapes_[i] == nullptr || WriteShape(replacements_[i], values[i], *shapes_[i], root))
          continue;
        return Invalid("REPLACE gave '", field.name, "' a shape that does not fit the field '",
                       shapes_[i]->name, "'");
      }
      return Invalid("REPLACE gave ", values[i].null() ? "NULL" : "a value",
                     ", which does not fit the field '", field.name, "' of type ",
                     TypeName(ModelOf(schema_), field.type));
    }
    return builder.FinishRecord(builder.EndTable(table), schema_);
  }

 private:
  // Flat elements keep the old shape if they fit it. The old elements may have been trimmed away.
  bool WriteShape(const Replacement& replacement, const Value& value, const Field& shape,
                  const uint8_t* root) {
    const ValueType& type = replacement.value->type;
    const Array array = value.null() ? Array() : ElementsOf(type, value);
    const std::optional<double> cells = CellsOf(shape, root);
    const bool is_flat = type.kind != Kind::kArray || type.rank == 1;
    if (value.null() ||
        (cells ? is_flat && *cells == static_cast<double>(array.Count()) : array.rank == 1)) {
      writer_.copier().AddField(ModelOf(schema_), shape, root);
      return true;
    }
    std::array<int64_t, kMaxRank> lengths{};
    for (uint32_t i = 0; i < array.rank; ++i)
      lengths[i] = static_cast<int64_t>(array.axes[i].length);
    const Array list =
        Array::Flat(reinterpret_cast<const uint8_t*>(lengths.data()), array.rank, sizeof(int64_t));
    return Convert(ArrayType(ValueType::Of(Kind::kInt), 1), shape, Value::At(&list));
  }

  bool Write(const ValueType& type, const Field& field, const Value& value) {
    if (value.null()) return IsScalar(field.type.base) ? field.optional : !field.required;
    if (IsNumber(type.kind)) {
      const Value fitted = Fitted(value, type.kind, field.type.base);
      if (fitted.null()) return false;
      IsReal(field.type.base) ? writer_.builder().AddReal(field, fitted.real())
                              : writer_.builder().AddInteger(field, fitted.integer());
      return true;
    }
    if (IsSequence(type.kind) && type.stored.element != field.type.element) {
      return Convert(type, field, value);
    }
    writer_.Write(type, field, value);
    return true;
  }

  bool Convert(const ValueType& type, const Field& field, const Value& value) {
    const Array array = ElementsOf(type, value);
    const BaseType to = field.type.element;
    const Kind kind = type.element().kind;
    const size_t size = ScalarSize(to);
    const size_t count = array.Count();
    const Builder::Space space = writer_.builder().UninitializedVector(count, size, size);
    Cursor cursor(array);
    for (size_t i = 0; i < count; ++i) {
      const Value fitted = Fitted(LoadElement(array, cursor.Next(), type.stored.element), kind, to);
      if (fitted.null()) return false;
      uint8_t* at = space.data + i * size;
      IsReal(to) ? StoreReal(to, fitted.real(), at) : StoreInteger(to, fitted.integer(), at);
    }
    writer_.builder().AddRef(field.offset, space.ref);
    return true;
  }

  const Schema schema_;
  const size_t input_;
  const std::vector<Replacement> replacements_;
  Values values_;
  std::vector<const Field*> copied_;
  std::vector<const Field*>
      shapes_;  // For each replacement, the field of its shape, unless that is replaced too.
  FieldWriter writer_;
};

}  // namespace

absl::StatusOr<std::vector<Replacement>> BindReplacements(const ast::Column& star, size_t input,
                                                          const Scope& scope) {
  Binder binder(scope);
  const Context context{scope.source};
  std::vector<Replacement> replacements;
  for (const ast::Column& column : star.replaced) {
    const Span span = column.alias->span;
    DQUOB_ASSIGN_OR_RETURN(
        const NodePtr old,
        BindInInput(scope, input, {.span = span, .token = span, .text = column.alias->text}));
    DQUOB_ASSIGN_OR_RETURN(NodePtr value, binder.Bind(column.value, context));
    if (IsComparable(old->kind())) {
      DQUOB_ASSIGN_OR_RETURN(value, Beside(context, value, old->type));
    }
    DQUOB_ASSIGN_OR_RETURN(value, Settle(context, value));
    if (!MayFit(value->type, old->type)) {
      return context.Error(column.value.span, "REPLACE keeps the input's type, in which '",
                           old->field->name, "' is ", old->type.Describe(), ", but this is ",
                           value->type.Describe(), "; use CAST, or list the columns");
    }
    // Another field brings its own shape.
    if (Shaped(old) != old && (value->kind() != Kind::kArray || WithHiddenShape(old) != old))
      value = Shaped(value);
    replacements.push_back({old->field, scope.optimise ? Optimise(value) : value});
  }
  return replacements;
}

std::unique_ptr<Projection> MakeReplacing(const Schema& schema, size_t input,
                                          std::vector<Replacement> replacements) {
  return std::make_unique<Replacing>(schema, input, std::move(replacements));
}

}  // namespace dquob::expr
