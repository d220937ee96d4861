#include "schemas/formats/json/json_shape.h"

#include <algorithm>
#include <string_view>
#include <utility>

#include "base/status.h"

namespace dquob::reading {
namespace {

// An object with more keys than this is a map, whose keys are data.
constexpr size_t kMaxNestedFields = 2000;
constexpr size_t kMaxShapes = 50'000;

class ShapeMerger {
 public:
  ShapeMerger(const JsonRecords& records, const InputContext& context)
      : records_(records), context_(context) {}

  absl::Status Merge(const JsonValue& value, JsonShape& shape, int depth) {
    if (value.kind == JsonKind::kNull) {
      shape.has_null = true;
      return absl::OkStatus();
    }
    ++shape.values;
    if (value.kind == JsonKind::kWord) return MergeNumber(value, shape);
    if (value.kind == JsonKind::kString) MergeString(value.text(), shape);
    if (value.kind == JsonKind::kBool) AddKind(JsonShape::kBool, shape);
    if (!value.is_container()) return absl::OkStatus();

    AddKind(value.kind == JsonKind::kArray ? JsonShape::kArray : JsonShape::kObject, shape);
    if (depth > kDeepestShape) GiveUp(shape);
    if (shape.mixed_line != 0 || shape.oversize_line != 0) return absl::OkStatus();
    if (value.kind == JsonKind::kObject) return MergeMembers(value, shape, depth);
    if (shape.element == nullptr) shape.element = NewShape();
    return ForEachElement(
        value, [&](const JsonValue& element) { return Merge(element, *shape.element, depth + 1); });
  }

  std::unique_ptr<JsonShape> NewShape() {
    ++shapes_;
    return std::make_unique<JsonShape>(context_.options.date_order);
  }

 private:
  void AddKind(uint8_t kind, JsonShape& shape) const {
    if ((shape.kinds & ~kind) != 0 && shape.mixed_line == 0) shape.mixed_line = records_.line();
    shape.kinds |= kind;
  }

  absl::Status MergeNumber(const JsonValue& value, JsonShape& shape) const {
    const NumberFits fits = FitsOf(value.text());
    if (fits == 0) {
      return Invalid(records_.Place(value.offset), ": ", Shown(value.text()),
                     " is not a JSON value; put it in quotes, or give --schema");
    }
    AddKind(JsonShape::kNumber, shape);
    Narrow(fits, shape);
    return absl::OkStatus();
  }

  void Narrow(NumberFits fits, JsonShape& shape) const {
    shape.fits &= fits;
    if (shape.fits == kIsNumber && shape.unfit_line == 0) shape.unfit_line = records_.line();
  }

  void MergeString(std::string_view text, JsonShape& shape) const {
    if (text == "NaN" || text == "Infinity" || text == "-Infinity") {
      shape.has_non_finite = true;
      shape.all_dates = false;
      Narrow(kIsNumber | kFitsDouble, shape);
      return;
    }
    AddKind(JsonShape::kString, shape);
    shape.all_dates = shape.all_dates && shape.dates.See(text, records_.line());
  }

  absl::Status MergeMembers(const JsonValue& object, JsonShape& shape, int depth) {
    size_t next = 0;  // Keys mostly come in the same order.
    return ForEachMember(object, [&](const JsonValue& key, const JsonValue& value) {
      if (shape.oversize_line != 0) return absl::OkStatus();
      if (next >= shape.members.size() || shape.members[next]->name != key.text()) {
        const auto [entry, fresh] =
            shape.member_index.try_emplace(ToAbsl(key.text()), shape.members.size());
        next = entry->second;
        if (fresh) {
          if (depth == 0 && next >= kMaxInferredFields) return TooManyKeys();
          if (depth > 0 && (next >= kMaxNestedFields || shapes_ >= kMaxShapes)) {
            GiveUp(shape);
            return absl::OkStatus();
          }
          shape.members.push_back(NewShape());
          shape.members.back()->name = key.text();
        }
      }
      return Merge(value, *shape.members[next++], depth + 1);
    });
  }

  absl::Status TooManyKeys() const {
    return absl::ResourceExhaustedError(Cat(context_.Place(records_.line()),
                                            ": the records have more than the limit of ",
                                            kMaxInferredFields, " different keys; give --schema"));
  }

  void GiveUp(JsonShape& shape) {
    if (shape.oversize_line == 0) shape.oversize_line = records_.line();
    shapes_ -= CountBelow(shape);
    shape.members.clear();
    shape.member_index.clear();
  }

  static size_t CountBelow(const JsonShape& shape) {
    size_t count = shape.element == nullptr ? 0 : 1 + CountBelow(*shape.element);
    for (const auto& member : shape.members) count += 1 + CountBelow(*member);
    return count;
  }

  const JsonRecords& records_;
  const InputContext& context_;
  size_t shapes_ = 0;
};

}  // namespace

bool HasUnseen(const JsonShape& shape) {
  if (shape.declared || shape.mixed_line != 0 || shape.oversize_line != 0) return false;
  return shape.unseen() || (shape.element != nullptr && HasUnseen(*shape.element)) ||
         std::ranges::any_of(shape.members, [](const auto& member) { return HasUnseen(*member); });
}

absl::StatusOr<std::unique_ptr<JsonShape>> ShapeOf(JsonRecords& records,
                                                   const InputContext& context) {
  ShapeMerger merger(records, context);
  std::unique_ptr<JsonShape> root = merger.NewShape();
  for (;;) {
    const absl::StatusOr<const JsonValue*> object = records.Next();
    // A fault in a sample is met again, once the records before it have been delivered.
    if (!object.ok() && (context.regular || root->values == 0)) return object.status();
    if (object.value_or(nullptr) == nullptr) return root;
    DQUOB_RETURN_IF_ERROR(merger.Merge(**object, *root, 0));
  }
}

}  // namespace dquob::reading
