#include "schemas/record_draft.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <optional>
#include <span>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "base/limits.h"
#include "base/status.h"
#include "schemas/convert.h"
#include "schemas/lookup.h"
#include "schemas/timestamp.h"

namespace dquob {
namespace {

bool IsSeries(const Type& type) {
  return type.base == BaseType::kVector || type.base == BaseType::kArray;
}

bool HoldsUnions(const Type& type) {
  return type.base == BaseType::kUnion || type.element == BaseType::kUnion;
}

}  // namespace

RecordDraft::RecordDraft(Schema schema, std::shared_ptr<BlockSource> blocks)
    : schema_(std::move(schema)), model_(ModelOf(schema_)), builder_(std::move(blocks)) {
  Reset();
}

void RecordDraft::Reset() {
  builder_.Clear();
  status_ = absl::OkStatus();
  first_place_ += used_;
  used_ = 0;
  NewNode(nullptr, {.base = BaseType::kObject, .index = model_.root});
}

RecordDraft::Node* RecordDraft::NewNode(const Node* parent, const Type& type) {
  if (used_ == nodes_.size()) nodes_.emplace_back();
  Node& node = nodes_[used_];
  std::vector<Node*> children = std::move(node.children);
  children.clear();
  node = {.place = first_place_ + used_++,
          .type = type,
          .parent = parent,
          .table_depth = parent == nullptr ? 0 : parent->table_depth,
          .present = type.base == BaseType::kObject || IsSeries(type),
          .children = std::move(children)};
  if (type.base == BaseType::kObject && !IsStruct(model_, type) &&
      ++node.table_depth > kMaxTableDepth) {
    status_.Update(
        absl::ResourceExhaustedError(Cat("tables nest deeper than the limit of ", kMaxTableDepth)));
  }
  return &node;
}

RecordDraft::Node* RecordDraft::Find(Place place) {
  if (place < first_place_) {
    status_.Update(absl::FailedPreconditionError("a ValueSlot was used after Finish"));
  }
  return status_.ok() ? &nodes_[place - first_place_] : nullptr;
}

void RecordDraft::Fail(const Node& node, const absl::Status& status) {
  if (!status_.ok() || status.ok()) return;
  std::string path;
  for (const Node* at = &node; at->parent != nullptr; at = at->parent) {
    const Node& parent = *at->parent;
    if (IsSeries(parent.type)) {
      const auto position = std::find(parent.children.begin(), parent.children.end(), at);
      path = Cat("[", position - parent.children.begin(), "]", path);
    } else if (at->field != nullptr) {
      path = Cat(parent.parent == nullptr ? "" : ".", at->field->name, path);
    }
  }
  status_ = path.empty() ? status : Prefixed(path, status);
}

void RecordDraft::Refuse(const Node& node, std::string_view what) {
  const std::string type =
      node.type.timestamp && !IsSeries(node.type) ? "timestamp" : TypeName(model_, node.type);
  Fail(node, Invalid("a value of type ", type, " cannot ", what));
}

RecordDraft::Place RecordDraft::Child(Place place, std::string_view name) {
  Node* node = Find(place);
  if (node == nullptr) return root();
  const Node* child = nullptr;
  if (node->type.base == BaseType::kObject) {
    child = ChildField(*node, name);
  } else if (node->type.base == BaseType::kUnion) {
    child = ChildMember(*node, name);
  } else {
    Refuse(*node, Cat("have a field '", name, "'"));
  }
  node->present = true;
  return child == nullptr ? root() : child->place;
}

RecordDraft::Node* RecordDraft::ChildField(Node& object, std::string_view name) {
  const Object& type = model_.objects[object.type.index];
  const absl::StatusOr<size_t> id = LookUpField(type, name, object.next_field);
  Fail(object, id.status());
  if (!id.ok()) return nullptr;
  if (*id + 1 < type.fields.size() && HoldsUnions(type.fields[*id + 1].type)) {
    Fail(object, Invalid("'", name, "' follows from naming a member of the union '",
                         type.fields[*id + 1].name, "'"));
    return nullptr;
  }
  object.next_field = *id + 1;
  object.children.resize(type.fields.size());
  Node*& child = object.children[*id];
  if (child == nullptr) {
    child = NewNode(&object, type.fields[*id].type);
    child->field = &type.fields[*id];
  }
  return child;
}

RecordDraft::Node* RecordDraft::ChildMember(Node& node, std::string_view name) {
  const absl::StatusOr<const EnumValue*> found =
      LookUpEnumValue(model_.enums[node.type.index], name);
  Fail(node, found.status());
  if (!found.ok()) return nullptr;
  if ((*found)->member.base == BaseType::kNone) {
    Fail(node, Invalid("to leave a union empty, set it to std::nullopt"));
    return nullptr;
  }
  if (node.member != *found) {
    node.member = *found;
    node.children.assign(1, NewNode(&node, node.member->member));
  }
  return node.children[0];
}

RecordDraft::Place RecordDraft::Append(Place place) {
  Node* node = Find(place);
  if (node == nullptr) return root();
  if (!IsSeries(node->type)) Refuse(*node, "have elements");
  if (node->written) Fail(*node, Invalid("a vector of numbers that was set whole cannot grow"));
  if (!status_.ok()) return root();
  node->present = true;
  return node->children.emplace_back(NewNode(node, node->type.ElementType()))->place;
}

void RecordDraft::SetNumber(Place place, BaseType type, const uint8_t* value) {
  Node* node = Find(place);
  if (node == nullptr) return;
  if (!IsScalar(node->type.base)) return Refuse(*node, "be a number");
  node->present = true;
  auto* scalar = reinterpret_cast<uint8_t*>(&node->scalar);
  Fail(*node, ConvertScalar(type, value, node->type.base, scalar));
}

void RecordDraft::SetNumbers(Place place, BaseType type, const uint8_t* first, size_t count) {
  SetEmpty(place);
  Node* node = Find(place);
  if (node == nullptr) return;
  const BaseType element = node->type.element;
  const size_t in_size = ScalarSize(type);
  if (node->type.base == BaseType::kArray || !IsScalar(element)) {
    for (size_t i = 0; i < count; ++i) SetNumber(Append(place), type, first + i * in_size);
    return;
  }
  const size_t size = ScalarSize(element);
  if (count > kMaxRecordBytes / size) {
    return Fail(*node, absl::ResourceExhaustedError("it passes FlatBuffers' limit of 2 GiB"));
  }
  const bool is_nested = node->field != nullptr && node->field->nested_root >= 0;
  if (type == element || (is_nested && in_size == 1)) {
    node->written = builder_.Vector(first, count, size, is_nested ? kMaxAlignment : size);
    return;
  }
  const Builder::Space space = builder_.UninitializedVector(count, size, size);
  node->written = space.ref;
  for (size_t i = 0; i < count; ++i) {
    const absl::Status status =
        ConvertScalar(type, first + i * in_size, element, space.data + i * size);
    if (!status.ok()) return Fail(*node, Prefixed(Cat("element ", i), status));
  }
}

RecordDraft::Loan RecordDraft::LendNumbers(Place place, BaseType type, size_t count) {
  SetEmpty(place);
  Node* node = Find(place);
  if (node == nullptr) return {};
  const size_t size = ScalarSize(type);
  const bool is_nested = node->field != nullptr && node->field->nested_root >= 0;
  if (node->type.base != BaseType::kVector || node->type.element != type || is_nested) {
    Refuse(*node, Cat("be borrowed as a vector of ", TypeName(model_, {.base = type})));
  } else if (count > kMaxRecordBytes / size) {
    Fail(*node, absl::ResourceExhaustedError("it passes FlatBuffers' limit of 2 GiB"));
  }
  if (!status_.ok()) return {};
  Loan loan;
  const Builder::Space space = builder_.LendVector(count, size, size, loan.owner);
  node->written = space.ref;
  loan.data = space.data;
  return loan;
}

void RecordDraft::SetStructs(Place place, Bytes structs) {
  SetEmpty(place);
  Node* node = Find(place);
  if (node == nullptr) return;
  const Type element = node->type.ElementType();
  if (node->type.base != BaseType::kVector || !IsStruct(model_, element)) {
    return Refuse(*node, "be a vector of structs");
  }
  if (structs.size() > kMaxRecordBytes) {
    return Fail(*node, absl::ResourceExhaustedError("it passes FlatBuffers' limit of 2 GiB"));
  }
  const Object& type = model_.objects[element.index];
  node->written =
      builder_.Vector(structs.data(), structs.size() / type.size, type.size, type.alignment);
}

void RecordDraft::Reject(Place place, const absl::Status& status) {
  if (const Node* node = Find(place)) Fail(*node, status);
}

void RecordDraft::SetText(Place place, std::string_view text) {
  Node* node = Find(place);
  if (node == nullptr) return;
  const Type& type = node->type;
  node->present = true;
  if (type.base == BaseType::kString) {
    node->written = builder_.String(text);
  } else if (IsScalar(type.base) && type.index >= 0) {
    const absl::StatusOr<int64_t> value = LookUpEnumNumber(model_.enums[type.index], text);
    Fail(*node, value.status());
    node->scalar = static_cast<uint64_t>(value.value_or(0));
  } else if (IsScalar(type.base) && type.timestamp) {
    const std::optional<int64_t> time = ParseTimestamp(text);
    if (!time) Fail(*node, Invalid("'", text, "' is not an ISO 8601 time from 1678 to 2261"));
    node->scalar = static_cast<uint64_t>(time.value_or(0));
  } else {
    Refuse(*node, "be text");
  }
}

void RecordDraft::SetTime(Place place, absl::Time time) {
  Node* node = Find(place);
  if (node == nullptr) return;
  if (!IsScalar(node->type.base) || !node->type.timestamp) {
    return Refuse(*node, "be a time, as it lacks the attribute `timestamp`");
  }
  if (time < absl::FromUnixNanos(INT64_MIN) || time > absl::FromUnixNanos(INT64_MAX)) {
    return Fail(*node, absl::OutOfRangeError("a timestamp must be from 1678 to 2261"));
  }
  node->present = true;
  node->scalar = static_cast<uint64_t>(absl::ToUnixNanos(time));
}

void RecordDraft::SetNull(Place place) {
  Node* node = Find(place);
  if (node == nullptr) return;
  const bool in_table = node->field != nullptr && !IsStruct(model_, node->parent->type);
  const bool nullable = in_table ? node->field->optional || !IsScalar(node->type.base)
                                 : node->type.base == BaseType::kUnion;
  if (!nullable) return Fail(*node, Invalid("it cannot be NULL"));
  node->present = false;
  node->member = nullptr;
  node->written = {};
  node->children.clear();
}

void RecordDraft::SetEmpty(Place place) {
  Node* node = Find(place);
  if (node == nullptr) return;
  if (!IsSeries(node->type)) return Refuse(*node, "have elements");
  node->present = true;
  node->written = {};
  node->children.clear();
}

absl::StatusOr<Record> RecordDraft::Finish() {
  const Ref root = status_.ok() ? WriteTable(nodes_[0]) : Ref{};
  absl::StatusOr<Record> record = status_.ok() ? builder_.FinishRecord(root, schema_) : status_;
  Reset();
  // This finds missing required fields, and bad bytes given for a nested FlatBuffer.
  if (record.ok()) DQUOB_RETURN_IF_ERROR(schema_.Verify(record->bytes()));
  return record;
}

absl::StatusOr<Record> RecordDraft::WithoutVectors() {
  DQUOB_RETURN_IF_ERROR(status_);
  Builder real = std::exchange(builder_, Builder());
  set_aside_ = &real;
  const absl::Cleanup restore = [&] {
    builder_ = std::move(real);
    set_aside_ = nullptr;
  };
  const Ref root = WriteTable(nodes_[0]);
  DQUOB_RETURN_IF_ERROR(status_);
  DQUOB_ASSIGN_OR_RETURN(Record record, builder_.FinishRecord(root, schema_));
  DQUOB_RETURN_IF_ERROR(schema_.Verify(record.bytes()));
  return record;
}

void RecordDraft::WriteRequiredVectorsEmpty(const Object& table) {
  // A nested FlatBuffer with no field set.
  constexpr std::array<uint8_t, 12> kEmptyTable = {8, 0, 0, 0, 4, 0, 4, 0, 4, 0, 0, 0};
  for (const Field& field : table.fields) {
    if (!field.required || field.type.base != BaseType::kVector) continue;
    if (field.type.element == BaseType::kUnionTag) continue;
    const size_t bytes = field.nested_root >= 0 ? kEmptyTable.size() : 0;
    builder_.AddRef(field.offset, builder_.Vector(kEmptyTable.data(), bytes, 1, kMaxAlignment));
    if (HoldsUnions(field.type)) builder_.AddRef(TagSlot(field), builder_.RefVector({}));
  }
}

Ref RecordDraft::Write(const Node& node) {
  if (node.written && set_aside_ != nullptr) {
    return builder_.String(set_aside_->StringAt(node.written));
  }
  if (node.written) return node.written;
  switch (node.type.base) {
    case BaseType::kString:
      return builder_.String("");
    case BaseType::kVector:
      return WriteVector(node);
    case BaseType::kUnion:
      return node.member == nullptr ? Ref{} : Write(*node.children[0]);
    default:
      const Object& type = model_.objects[node.type.index];
      return type.is_struct ? builder_.Struct(StructBytes(node), type.size, type.alignment)
                            : WriteTable(node);
  }
}

Ref RecordDraft::WriteTable(const Node& table) {
  const Builder::Table open = builder_.StartTable();
  for (const Node* child : table.children) {
    if (child == nullptr || !child->present) continue;
    if (set_aside_ == nullptr || child->type.base != BaseType::kVector) WriteField(*child);
  }
  if (set_aside_ != nullptr) WriteRequiredVectorsEmpty(model_.objects[table.type.index]);
  return builder_.EndTable(open);
}

void RecordDraft::WriteField(const Node& node) {
  const Field& field = *node.field;
  const auto tag = [](const Node& of) {
    return static_cast<uint8_t>(of.member == nullptr ? 0 : of.member->value);
  };
  if (IsScalar(node.type.base)) {
    return builder_.AddBits(field.offset, node.scalar, ScalarSize(node.type.base));
  }
  if (IsStruct(model_, node.type)) {
    const Object& type = model_.objects[node.type.index];
    return builder_.AddStruct(field.offset, StructBytes(node), type.size, type.alignment);
  }
  builder_.AddRef(field.offset, Write(node));
  if (node.type.base == BaseType::kUnion) {
    builder_.Add(TagSlot(field), tag(node));
  } else if (node.type.element == BaseType::kUnion) {
    const Builder::Space tags = builder_.UninitializedVector(node.children.size(), 1, 1);
    for (size_t i = 0; i < node.children.size(); ++i) tags.data[i] = tag(*node.children[i]);
    builder_.AddRef(TagSlot(field), tags.ref);
  }
}

Ref RecordDraft::WriteVector(const Node& vector) {
  const Type element = vector.type.ElementType();
  const size_t count = vector.children.size();
  if (IsScalar(element.base) || IsStruct(model_, element)) {
    const size_t size = InlineSize(model_, element);
    const Builder::Space space =
        builder_.UninitializedVector(count, size, InlineAlignment(model_, element));
    std::memset(space.data, 0, count * size);
    WriteInline(vector, space.data);
    return space.ref;
  }
  const size_t first = refs_.size();
  for (const Node* child : vector.children) refs_.push_back(Write(*child));
  const Ref ref = builder_.RefVector(std::span(refs_).subspan(first));
  refs_.resize(first);
  return ref;
}

// A scalar, a struct, or elements that are those, into zeroed bytes.
void RecordDraft::WriteInline(const Node& node, uint8_t* at) {
  const Type& type = node.type;
  if (IsScalar(type.base)) {
    std::memcpy(at, &node.scalar, ScalarSize(type.base));
  } else if (type.base == BaseType::kObject) {
    for (const Node* child : node.children) {
      if (child != nullptr) WriteInline(*child, at + child->field->offset);
    }
  } else if (type.base == BaseType::kArray && node.children.size() != type.fixed_length) {
    Fail(node, Invalid("it needs ", type.fixed_length, " elements, not ", node.children.size()));
  } else {
    const size_t size = InlineSize(model_, type.ElementType());
    for (size_t i = 0; i < node.children.size(); ++i) WriteInline(*node.children[i], at + i * size);
  }
}

const uint8_t* RecordDraft::StructBytes(const Node& node) {
  struct_bytes_.assign(model_.objects[node.type.index].size, 0);
  WriteInline(node, struct_bytes_.data());
  return struct_bytes_.data();
}

}  // namespace dquob
