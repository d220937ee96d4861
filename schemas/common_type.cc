#include "schemas/common_type.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/limits.h"
#include "base/status.h"
#include "schemas/bfbs.h"
#include "schemas/model.h"
#include "schemas/type_importer.h"
#include "schemas/untyped.h"

namespace dquob {
namespace {

const Field* LiveField(const Object& object, size_t id) {
  return id < object.fields.size() && !object.fields[id].deprecated ? &object.fields[id] : nullptr;
}

// Widens `base` until `other` feeds it too. The two must have passed CheckMergeable.
class Widening {
 public:
  Widening(const SchemaModel& base, const SchemaModel& other) : base_(base), other_(other) {}

  // Empty if `base` needs no change.
  absl::StatusOr<std::optional<SchemaModel>> Run() && {
    merged_.file_identifier = base_.file_identifier;
    if (base_.file_identifier != other_.file_identifier) Set(merged_.file_identifier, {});
    merged_.root = ObjectFor({base_.root, other_.root});
    // A queue and not recursion, as a stranger's schema may be one long chain of tables.
    for (; !pending_.empty() && !spent(); pending_.pop_front()) MergeObjects(pending_.front());
    if (spent()) return SchemaTooLarge();
    return changed_ ? std::optional(std::move(merged_)) : std::nullopt;
  }

 private:
  // Indexes into `base_` and `other_`.
  using Pair = std::pair<int32_t, int32_t>;

  template <typename T>
  void Set(T& setting, const T& value) {
    changed_ |= setting != value;
    setting = value;
  }

  // A type is copied once for each type that it is paired with, so every copied name is counted.
  void Count(const std::string& name) {
    constexpr size_t kLeastBytesOfAnEntry = 16;
    bytes_ += kLeastBytesOfAnEntry + name.size();
  }
  bool spent() const { return bytes_ > kMaxSchemaBytes; }

  int32_t ObjectFor(Pair pair) {
    const auto [entry, added] =
        objects_.try_emplace(pair, static_cast<int32_t>(merged_.objects.size()));
    if (added) {
      merged_.objects.emplace_back();
      pending_.push_back(pair);
    }
    return entry->second;
  }

  void MergeObjects(Pair pair) {
    const Object& ours = base_.objects[pair.first];
    const Object& theirs = other_.objects[pair.second];
    Object object{.name = ours.name,
                  .is_struct = ours.is_struct,
                  .size = ours.size,
                  .alignment = ours.alignment};
    Count(object.name);
    const size_t count = std::max(ours.fields.size(), theirs.fields.size());
    for (size_t id = 0; id < count && !spent(); ++id) {
      const Field& field = object.fields.emplace_back(MergedField(ours, theirs, id));
      Count(field.name);
      Count(field.hash);
    }
    merged_.objects[objects_.at(pair)] = std::move(object);
  }

  Field MergedField(const Object& ours, const Object& theirs, size_t id) {
    const Field* our = LiveField(ours, id);
    const Field* their = LiveField(theirs, id);
    if (our != nullptr && their != nullptr &&
        IsUntyped(base_, our->type) != IsUntyped(other_, their->type)) {
      (IsUntyped(base_, our->type) ? our : their) = nullptr;
    }
    if (our != nullptr && their != nullptr) return SharedField(*our, *their);
    if (our != nullptr) return LoneField(base_, *our);
    if (their != nullptr) {
      changed_ = true;
      return LoneField(other_, *their);
    }
    return id < ours.fields.size() ? importer_.Import(base_, ours.fields[id])
                                   : importer_.Import(other_, theirs.fields[id]);
  }

  // A field that the events of one side never hold.
  Field LoneField(const SchemaModel& model, const Field& original) {
    Field field = importer_.Import(model, original);
    DropRequired(field);
    if (field.no_default) Set(field.optional, true);
    return field;
  }

  Field SharedField(const Field& ours, const Field& theirs) {
    Field field = ours;
    field.type = SharedType(ours.type, theirs.type);
    if (!theirs.required) DropRequired(field);
    if (theirs.optional) Set(field.optional, true);
    if (!theirs.no_default) Set(field.no_default, false);
    if (ours.nested_root >= 0 && theirs.nested_root >= 0) {
      field.nested_root = ObjectFor({ours.nested_root, theirs.nested_root});
    } else {
      Set(field.nested_root, -1);
    }
    return field;
  }

  void DropRequired(Field& field) {
    // FlatBuffers requires a string that is a key.
    if (field.required) field.key = false;
    Set(field.required, false);
  }

  Type SharedType(Type ours, const Type& theirs) {
    if (!theirs.days) Set(ours.days, false);
    if (!theirs.duration) Set(ours.duration, false);
    if (ours.index < 0) return ours;
    const Pair pair = {ours.index, theirs.index};
    const bool is_object = ours.base == BaseType::kObject || ours.element == BaseType::kObject;
    ours.index = is_object ? ObjectFor(pair) : EnumFor(pair);
    return ours;
  }

  int32_t EnumFor(Pair pair) {
    if (const auto known = enums_.find(pair); known != enums_.end()) return known->second;
    const Enum& ours = base_.enums[pair.first];
    const Enum& theirs = other_.enums[pair.second];
    Enum type = ours;
    for (EnumValue& value : type.values) {
      const EnumValue* their = FindEnumValue(theirs, value.value);
      value.member = their != nullptr ? SharedType(value.member, their->member)
                                      : importer_.Import(base_, value.member);
    }
    for (const EnumValue& value : theirs.values) {
      if (FindEnumValue(ours, value.value) != nullptr) continue;
      changed_ = true;
      type.values.push_back({value.name, value.value, importer_.Import(other_, value.member)});
    }
    Count(type.name);
    for (const EnumValue& value : type.values) Count(value.name);
    merged_.enums.push_back(std::move(type));
    return enums_[pair] = static_cast<int32_t>(merged_.enums.size() - 1);
  }

  const SchemaModel& base_;
  const SchemaModel& other_;
  SchemaModel merged_;
  TypeImporter importer_{merged_};
  // Where in `merged_` the type for each pair is.
  std::map<Pair, int32_t> objects_;
  std::map<Pair, int32_t> enums_;
  std::deque<Pair> pending_;  // Objects that have a place and no fields yet.
  size_t bytes_ = 0;
  bool changed_ = false;
};

}  // namespace

absl::StatusOr<Schema> CommonType(const Schema& a, const Schema& b) {
  if (&ModelOf(a) == &ModelOf(b)) return a;
  DQUOB_RETURN_IF_ERROR(CheckMergeable(b, a));
  DQUOB_ASSIGN_OR_RETURN(auto wider_a, Widening(ModelOf(a), ModelOf(b)).Run());
  if (!wider_a) return a;
  DQUOB_ASSIGN_OR_RETURN(const auto wider_b, Widening(ModelOf(b), ModelOf(a)).Run());
  if (!wider_b && CheckFeeds(a, b).ok()) return b;

  absl::StatusOr<Schema> common = MakeSchema(*std::move(wider_a));
  // A field of one can clash with a deprecated field of the other.
  if (absl::IsInvalidArgument(common.status())) {
    return absl::FailedPreconditionError(common.status().message());
  }
  return common;
}

}  // namespace dquob
