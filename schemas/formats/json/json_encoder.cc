#include "schemas/formats/json/json_encoder.h"

#include <utility>

#include "absl/strings/str_join.h"
#include "base/limits.h"
#include "base/status.h"
#include "schemas/formats/text/input.h"
#include "schemas/formats/text/numbers.h"
#include "schemas/timestamp.h"

namespace dquob::reading {
namespace {

// Tables nested deeper than this are left to the verifier, which owns the limit.
constexpr int kSafeDepth = kMaxTableDepth / 2;

bool IsNull(const JsonValue* value) { return value == nullptr || value->kind == JsonKind::kNull; }

std::string Described(const JsonValue& value) {
  if (value.is_container()) return value.kind == JsonKind::kArray ? "an array" : "an object";
  return Shown(value.text());
}

}  // namespace

JsonEncoder::JsonEncoder(Schema schema, ScalarRules rules, bool ignore_extra_fields)
    : schema_(std::move(schema)),
      model_(ModelOf(schema_)),
      rules_(rules),
      ignore_extra_fields_(ignore_extra_fields),
      names_(model_.objects.size()) {
  for (const Object& object : model_.objects) boxes_.push_back(IsBox(model_, object));
}

absl::StatusOr<Bytes> JsonEncoder::Encode(const JsonValue& object) {
  builder_.Clear();
  given_.clear();
  depth_ = 0;
  unverified_ = false;
  fault_offset_.reset();
  fault_path_.clear();
  fault_keys_.clear();

  SortKey key;
  const absl::StatusOr<Ref> root = Table(object, model_.root, key);
  if (!root.ok()) {
    if (fault_path_.empty()) return root.status();
    return Prefixed(Cat("field ", Shown(std::string_view(fault_path_).substr(1))), root.status());
  }
  DQUOB_ASSIGN_OR_RETURN(const Bytes record, builder_.Finish(*root, model_.file_identifier));
  if (unverified_) {
    if (const absl::Status status = schema_.Verify(record); !status.ok()) {
      return Invalid(status.message());
    }
  }
  return record;
}

std::string JsonEncoder::fault_column() const {
  return absl::StrJoin(fault_keys_.rbegin(), fault_keys_.rend(), ".");
}

// Appends to `given_` the value of each of the object's fields.
absl::Status JsonEncoder::Match(const JsonValue& value, int32_t index) {
  const Object& object = model_.objects[index];
  const size_t base = given_.size();
  given_.resize(base + object.fields.size());
  if (boxes_[index] && (rules_.inferred || value.kind != JsonKind::kObject)) {
    given_[base] = &value;
    return absl::OkStatus();
  }
  if (value.kind == JsonKind::kObject) return MatchMembers(value, index, base);
  if (rules_.inferred && value.kind == JsonKind::kNull) return absl::OkStatus();
  // flatc also takes all of the fields, in order, as an array.
  if (rules_.inferred || value.kind != JsonKind::kArray || value.size != object.fields.size()) {
    return Mismatch(value, "an object");
  }
  size_t at = base;
  return ForEachElement(value, [&](const JsonValue& element) {
    given_[at++] = &element;
    return absl::OkStatus();
  });
}

absl::Status JsonEncoder::MatchMembers(const JsonValue& value, int32_t index, size_t base) {
  const Object& object = model_.objects[index];
  size_t next = 0;  // Keys mostly come in the schema's order.
  return ForEachMember(value, [&](const JsonValue& key, const JsonValue& member) {
    if (next >= object.fields.size() || object.fields[next].name != key.text()) {
      std::optional<FieldNames>& names = names_[index];
      if (!names) names.emplace(object, !rules_.inferred);
      const std::optional<size_t> found = names->Find(key.text());
      if (!found) {
        const bool skip =
            ignore_extra_fields_ || member.kind == JsonKind::kNull || key.text() == "$schema";
        if (skip) return absl::OkStatus();
        fault_keys_.emplace_back(key.text());
        return Fault(key, names->Unknown(key.text()));
      }
      next = *found;
    }
    if (std::exchange(given_[base + next++], &member) == nullptr) return absl::OkStatus();
    return Fault(key, Invalid("the key ", Shown(key.text()), " is given twice"));
  });
}

absl::StatusOr<Ref> JsonEncoder::Table(const JsonValue& value, int32_t index, SortKey& key) {
  const std::vector<Field>& fields = model_.objects[index].fields;
  const size_t base = given_.size();
  DQUOB_RETURN_IF_ERROR(Match(value, index));
  unverified_ |= ++depth_ > kSafeDepth;
  const Builder::Table table = builder_.StartTable();
  for (size_t i = 0; i < fields.size(); ++i) {
    if (fields[i].deprecated) continue;
    const JsonValue* previous = i > 0 ? given_[base + i - 1] : nullptr;
    if (absl::Status status = TableField(fields[i], given_[base + i], previous, key);
        !status.ok()) {
      if (!boxes_[index]) fault_keys_.push_back(fields[i].name);
      return Within(Cat(".", fields[i].name), Fault(value, std::move(status)));
    }
  }
  --depth_;
  given_.resize(base);
  return builder_.EndTable(table);
}

// `previous` is the value of the field before, which for a union is its tag.
absl::Status JsonEncoder::TableField(const Field& field, const JsonValue* value,
                                     const JsonValue* previous, SortKey& key) {
  const Type& type = field.type;
  if (IsScalar(type.base)) {
    uint64_t bits = 0;
    if (!IsNull(value)) {
      DQUOB_ASSIGN_OR_RETURN(bits, Scalar(*value, type, field));
      AddScalar(builder_, field, bits);
    } else if (value != nullptr && !field.optional && type.base != BaseType::kUnionTag) {
      return Fault(*value, Invalid("it ", kNotOptional));
    }
    if (field.key) key.bits = IsNull(value) ? DefaultBits(field) : bits;
    return absl::OkStatus();
  }
  if (IsNull(value)) {
    // A tag may be left without its value.
    unverified_ |= type.base == BaseType::kUnion || type.element == BaseType::kUnion;
    return field.required ? Invalid("it is required, but has no value") : absl::OkStatus();
  }

  Ref ref;
  SortKey inner;
  if (IsStruct(model_, type)) {
    const Object& layout = model_.objects[type.index];
    std::vector<uint8_t> bytes(layout.size);
    DQUOB_RETURN_IF_ERROR(Struct(*value, type.index, bytes.data(), inner));
    builder_.AddStruct(field.offset, bytes.data(), bytes.size(), layout.alignment);
  } else if (type.base == BaseType::kObject) {
    DQUOB_ASSIGN_OR_RETURN(ref, Table(*value, type.index, inner));
  } else if (type.base == BaseType::kString) {
    DQUOB_ASSIGN_OR_RETURN(ref, String(*value));
    if (field.key) key.text = value->text();
  } else if (type.base == BaseType::kUnion) {
    DQUOB_ASSIGN_OR_RETURN(ref, Member(*value, previous, field));
  } else if (field.nested_root >= 0 && value->kind == JsonKind::kObject) {
    DQUOB_ASSIGN_OR_RETURN(ref, Nested(*value, field.nested_root));
  } else {
    DQUOB_ASSIGN_OR_RETURN(ref, Vector(*value, previous, field));
  }
  builder_.AddRef(field.offset, ref);
  return absl::OkStatus();
}

// `out` is zeroed.
absl::Status JsonEncoder::Struct(const JsonValue& value, int32_t index, uint8_t* out,
                                 SortKey& key) {
  const std::vector<Field>& fields = model_.objects[index].fields;
  const size_t base = given_.size();
  DQUOB_RETURN_IF_ERROR(Match(value, index));
  for (size_t i = 0; i < fields.size(); ++i) {
    const Field& field = fields[i];
    const JsonValue* member = given_[base + i];
    SortKey inner;
    absl::Status status = member == nullptr
                              ? Fault(value, Invalid("it is missing; a struct needs every field"))
                              : Inline(*member, field.type, field, out + field.offset, inner);
    if (!status.ok()) return Within(Cat(".", field.name), std::move(status));
    if (field.key) key = inner;
  }
  given_.resize(base);
  return absl::OkStatus();
}

// Stores a scalar, struct or fixed array.
absl::Status JsonEncoder::Inline(const JsonValue& value, const Type& type, const Field& field,
                                 uint8_t* out, SortKey& key) {
  if (type.base == BaseType::kObject) return Struct(value, type.index, out, key);
  if (type.base == BaseType::kArray) {
    if (value.kind != JsonKind::kArray) return Mismatch(value, "an array");
    if (value.size == type.fixed_length) return InlineElements(value, field, out);
    return Fault(value, Invalid("it needs ", type.fixed_length, " elements, not ", value.size));
  }
  if (value.kind == JsonKind::kNull && type.timestamp && !IsScalar(field.type.base)) {
    StoreInteger(type.base, kNotATime, out);
    return absl::OkStatus();
  }
  DQUOB_ASSIGN_OR_RETURN(key.bits, Scalar(value, type, field));
  StoreInteger(type.base, static_cast<int64_t>(key.bits), out);
  return absl::OkStatus();
}

absl::StatusOr<uint64_t> JsonEncoder::Scalar(const JsonValue& value, const Type& type,
                                             const Field& field) {
  std::string_view text = value.text();
  if (value.kind == JsonKind::kNull && rules_.inferred && IsReal(type.base)) {
    text = "NaN";
  } else if (value.kind == JsonKind::kNull || value.is_container()) {
    return Mismatch(value, TypeName(model_, type));
  }
  const bool hashed = !field.hash.empty() && (value.kind == JsonKind::kString || !ParseWhole(text));
  absl::StatusOr<uint64_t> bits =
      hashed ? HashScalar(text, field, type.base) : ParseScalar(text, type, model_, rules_);
  if (!bits.ok() && !type.timestamp && declared_.contains(&field)) {
    bits = ParseScalar(text, type, model_, {.date_order = rules_.date_order});
  }
  if (!bits.ok()) return Fault(value, bits.status());
  return bits;
}

absl::StatusOr<Ref> JsonEncoder::String(const JsonValue& value) {
  if (value.kind == JsonKind::kString) return builder_.String(value.text());
  if (!rules_.inferred || value.kind == JsonKind::kNull) return Mismatch(value, "a string");
  scratch_.clear();
  AppendCompact(value, scratch_);
  return builder_.String(scratch_);
}

// One value of the union that `field` holds one or a vector of.
absl::StatusOr<Ref> JsonEncoder::Member(const JsonValue& value, const JsonValue* tag,
                                        const Field& field) {
  if (IsNull(tag)) return Fault(value, Invalid("a union needs '", field.name, "_type' beside it"));
  const Type tag_type = {.base = BaseType::kUnionTag, .index = field.type.index};
  DQUOB_ASSIGN_OR_RETURN(const uint64_t bits, Scalar(*tag, tag_type, field));
  const Enum& members = model_.enums[field.type.index];
  const Type* type = UnionMember(members, static_cast<uint8_t>(bits));
  if (type == nullptr) {
    if (value.kind == JsonKind::kNull) return Ref();
    return Fault(value, Invalid(Described(*tag), " is no member of ", members.name,
                                ", so it takes no value"));
  }
  if (type->base == BaseType::kString) return String(value);
  SortKey key;
  const Object& object = model_.objects[type->index];
  if (!object.is_struct) return Table(value, type->index, key);
  std::vector<uint8_t> bytes(object.size);
  DQUOB_RETURN_IF_ERROR(Struct(value, type->index, bytes.data(), key));
  return builder_.Struct(bytes.data(), bytes.size(), object.alignment);
}

absl::StatusOr<Ref> JsonEncoder::Nested(const JsonValue& value, int32_t index) {
  Builder other;
  std::swap(builder_, other);
  SortKey key;
  const absl::StatusOr<Ref> root = Table(value, index, key);
  std::swap(builder_, other);
  DQUOB_RETURN_IF_ERROR(root.status());
  DQUOB_ASSIGN_OR_RETURN(
      const Bytes bytes,
      other.Finish(*root, index == model_.root ? model_.file_identifier : std::string()));
  return builder_.Vector(bytes.data(), bytes.size(), 1, AlignmentOf(schema_));
}

// The innermost value is the one to blame.
absl::Status JsonEncoder::Fault(const JsonValue& value, absl::Status status) {
  if (!fault_offset_) fault_offset_ = value.offset;
  return status;
}

absl::Status JsonEncoder::Mismatch(const JsonValue& value, std::string_view wanted) {
  return Fault(value, Invalid("expected ", wanted, ", not ", Described(value)));
}

absl::Status JsonEncoder::Within(std::string_view step, absl::Status status) {
  fault_path_.insert(0, step);
  return status;
}

}  // namespace dquob::reading
