// How JsonEncoder builds vectors and fixed arrays.
#include <algorithm>
#include <cstring>
#include <numeric>
#include <utility>
#include <vector>

#include "base/limits.h"
#include "base/status.h"
#include "schemas/formats/json/json_encoder.h"

namespace dquob::reading {

absl::StatusOr<Ref> JsonEncoder::Vector(const JsonValue& value, const JsonValue* tags,
                                        const Field& field) {
  if (value.kind != JsonKind::kArray) return Mismatch(value, "an array");
  const Type element = field.type.ElementType();
  if (element.base == BaseType::kUnion) return Members(value, tags, field);
  if (!IsScalar(element.base) && !IsStruct(model_, element)) return RefElements(value, field);

  const size_t size = InlineSize(model_, element);
  if (size * value.size + builder_.size() > kMaxRecordBytes) {
    return Fault(value, absl::ResourceExhaustedError("the record would pass the limit of 2 GiB"));
  }
  const bool nested = field.nested_root >= 0;
  unverified_ |= nested;
  const Builder::Space space = builder_.UninitializedVector(
      value.size, size, nested ? AlignmentOf(schema_) : InlineAlignment(model_, element));
  if (value.size == 0) return space.ref;
  std::memset(space.data, 0, size * value.size);
  DQUOB_RETURN_IF_ERROR(InlineElements(value, field, space.data));
  return space.ref;
}

// Scalars or structs. It leaves the builder alone, so `out` may point into it.
absl::Status JsonEncoder::InlineElements(const JsonValue& value, const Field& field, uint8_t* out) {
  const Type type = field.type.ElementType();
  const size_t size = InlineSize(model_, type);
  const Field* key_field = field.type.base == BaseType::kVector ? KeyOf(type) : nullptr;
  std::vector<SortKey> keys;
  size_t count = 0;
  const absl::Status status = ForEachElement(value, [&](const JsonValue& element) {
    SortKey key;
    absl::Status stored = Inline(element, type, field, out + size * count++, key);
    if (key_field != nullptr) keys.push_back(key);
    return stored;
  });
  if (!status.ok()) return Within(Cat("[", count - 1, "]"), status);
  if (key_field == nullptr) return absl::OkStatus();

  const std::vector<uint8_t> unsorted(out, out + size * count);
  for (const size_t from : SortedOrder(keys, key_field->type.base)) {
    std::memcpy(out, &unsorted[size * from], size);
    out += size;
  }
  return absl::OkStatus();
}

// Strings or tables.
absl::StatusOr<Ref> JsonEncoder::RefElements(const JsonValue& value, const Field& field) {
  const Type type = field.type.ElementType();
  const Field* key_field = KeyOf(type);
  std::vector<Ref> refs;
  refs.reserve(value.size);
  std::vector<SortKey> keys;
  const absl::Status status = ForEachElement(value, [&](const JsonValue& element) {
    SortKey key;
    const absl::StatusOr<Ref> ref =
        type.base == BaseType::kString ? String(element) : Table(element, type.index, key);
    if (ref.ok()) refs.push_back(*ref);
    if (key_field != nullptr) keys.push_back(key);
    return ref.status();
  });
  if (!status.ok()) return Within(Cat("[", refs.size(), "]"), status);
  if (key_field == nullptr) return builder_.RefVector(refs);

  std::vector<Ref> sorted;
  sorted.reserve(refs.size());
  for (const size_t from : SortedOrder(keys, key_field->type.base)) sorted.push_back(refs[from]);
  return builder_.RefVector(sorted);
}

absl::StatusOr<Ref> JsonEncoder::Members(const JsonValue& value, const JsonValue* tags,
                                         const Field& field) {
  if (tags == nullptr || tags->kind != JsonKind::kArray || tags->size != value.size) {
    return Fault(value, Invalid("a vector of unions needs '", field.name,
                                "_type' beside it, with as many elements"));
  }
  std::vector<Ref> refs;
  const JsonValue* tag = tags->first();
  const absl::Status status = ForEachElement(value, [&](const JsonValue& element) {
    const absl::StatusOr<Ref> ref = Member(element, std::exchange(tag, tag->next()), field);
    if (ref.ok()) refs.push_back(*ref);
    return ref.status();
  });
  if (!status.ok()) return Within(Cat("[", refs.size(), "]"), status);
  return builder_.RefVector(refs);
}

// Generated code finds elements by binary search on this field, if there is one.
const Field* JsonEncoder::KeyOf(const Type& element) const {
  if (element.base != BaseType::kObject) return nullptr;
  const std::vector<Field>& fields = model_.objects[element.index].fields;
  const auto key = std::ranges::find_if(fields, [](const Field& field) {
    return field.key && (IsScalar(field.type.base) || field.type.base == BaseType::kString);
  });
  return key == fields.end() ? nullptr : &*key;
}

std::vector<size_t> JsonEncoder::SortedOrder(const std::vector<SortKey>& keys, BaseType type) {
  std::vector<size_t> order(keys.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, [&](size_t a, size_t b) {
    return type == BaseType::kString ? keys[a].text < keys[b].text
                                     : ScalarLess(type, keys[a].bits, keys[b].bits);
  });
  return order;
}

}  // namespace dquob::reading
