// Chooses the FlatBuffers types for a JsonShape.
#include <string>
#include <string_view>
#include <utility>

#include "absl/strings/ascii.h"
#include "base/status.h"
#include "schemas/formats/json/json_encoder.h"
#include "schemas/formats/json/json_shape.h"
#include "schemas/formats/text/pipe_sample.h"
#include "schemas/untyped.h"

namespace dquob::reading {
namespace {

constexpr Type kText = {.base = BaseType::kString};

// "RowWindSpeed" for the key "wind_speed" of Row. It adds no underscore, so never kBoxSuffix.
std::string TableName(std::string_view parent, std::string_view key) {
  constexpr size_t kLongest = 64;
  std::string name(parent.substr(0, kLongest));
  std::erase(name, '_');
  bool starts_word = true;
  for (const char c : key.substr(0, kLongest)) {
    const bool kept = absl::ascii_isalnum(static_cast<unsigned char>(c));
    if (kept) name += starts_word ? absl::ascii_toupper(static_cast<unsigned char>(c)) : c;
    starts_word = !kept;
  }
  return name;
}

void GatherDates(const JsonShape& shape, DateEvidence& evidence) {
  if (shape.kinds == JsonShape::kString && shape.all_dates) evidence.Add(shape.dates);
  if (shape.element != nullptr) GatherDates(*shape.element, evidence);
  for (const auto& member : shape.members) GatherDates(*member, evidence);
}

class TypeChooser {
 public:
  TypeChooser(const InputContext& context, bool whole, DateEvidence dates)
      : context_(context), whole_(whole), dates_(dates) {}

  absl::StatusOr<Inference> Choose(const JsonShape& root) && {
    result_.model.root = Table(root, context_.options.type_name, "").index;
    DQUOB_RETURN_IF_ERROR(fault_);
    return std::move(result_);
  }

 private:
  Type Table(const JsonShape& shape, const std::string& name, const std::string& path) {
    Object table = {.name = name};
    for (const auto& member : shape.members) {
      const Type type = whole_ && member->unseen()
                            ? UntypedIn(result_.model)
                            : TypeOf(*member, TableName(name, member->name),
                                     path.empty() ? member->name : Cat(path, ".", member->name));
      // A null among the elements of an array is read as an object with no keys.
      const bool nullable =
          !context_.regular || shape.has_null || member->has_null || member->values < shape.values;
      AppendField(table, {.name = member->name,
                          .type = type,
                          .optional = IsScalar(type.base) && nullable,
                          .no_default = !nullable});
    }
    return Add(std::move(table));
  }

  Type Add(Object table) {
    result_.model.objects.push_back(std::move(table));
    return {.base = BaseType::kObject,
            .index = static_cast<int32_t>(result_.model.objects.size() - 1)};
  }

  Type TypeOf(const JsonShape& shape, const std::string& name, const std::string& path) {
    if (shape.declared) return *shape.declared;
    if (shape.unseen() && !whole_) {
      WarnOfUnseenType(context_, path);
      return {.base = BaseType::kDouble};
    }
    if (shape.mixed_line != 0) {
      return StaysText(path, shape.mixed_line, "its values are of different JSON types");
    }
    if (shape.oversize_line != 0) {
      return StaysText(path, shape.oversize_line, "it has too many keys or levels for a type");
    }
    if (shape.kinds == JsonShape::kNumber || (shape.kinds == 0 && shape.has_non_finite)) {
      if (shape.unfit_line == 0) return {.base = NumberType(shape.fits)};
      return StaysText(path, shape.unfit_line, "no one type holds all of its numbers exactly");
    }
    if (shape.has_non_finite) return kText;
    switch (shape.kinds) {
      case JsonShape::kBool:
        return {.base = BaseType::kBool};
      case JsonShape::kString:
        return shape.all_dates ? Dates(shape.dates, path) : kText;
      case JsonShape::kArray:
        return Vector(*shape.element, name, path);
      case JsonShape::kObject:
        return Table(shape, name, path);
      default:
        return kText;
    }
  }

  Type Dates(const DateGuess& dates, const std::string& path) {
    if (dates.needs_order() && dates_.conflicting()) {
      return StaysText(path, dates.doubt_line(),
                       "the dates are ambiguous: fields differ in the order of day and month");
    }
    if (!dates.Readable(dates_.order(), !context_.regular)) {
      if (dates.YearInDoubt()) {
        fault_.Update(Invalid(context_.Place(dates.doubt_line()), ": ", dates.Doubt()));
        return kText;
      }
      return StaysText(path, dates.doubt_line(), dates.Doubt());
    }
    if (const std::string caveat = dates.Caveat(); !caveat.empty()) {
      context_.Warn(Cat(context_.Place(dates.doubt_line()), ": ", caveat));
    }
    return {.base = BaseType::kInt64, .timestamp = true, .days = !dates.has_time()};
  }

  Type Vector(const JsonShape& shape, const std::string& name, const std::string& path) {
    Type element = TypeOf(shape, name, path);
    const bool numbers = shape.kinds == JsonShape::kNumber && IsScalar(element.base);
    if (shape.has_null && numbers && (shape.fits & kFitsDouble) != 0) {
      element.base = BaseType::kDouble;
      context_.Warn(Cat(context_.name, ": a null in the array ", Shown(path), " is read as NaN"));
    } else if (element.base == BaseType::kVector ||
               (shape.has_null && element.base != BaseType::kObject)) {
      Object box = {.name = Cat(name, kBoxSuffix)};
      AppendField(box, {.name = "value", .type = element, .optional = IsScalar(element.base)});
      element = Add(std::move(box));
    }
    return {.base = BaseType::kVector,
            .element = element.base,
            .index = element.index,
            .timestamp = element.timestamp,
            .days = element.days};
  }

  Type StaysText(const std::string& path, uint64_t line, std::string_view cause) {
    result_.text_columns.push_back(
        {path, Cat(context_.Place(line), ": field ", Shown(path), " is read as text: ", cause)});
    context_.Warn(result_.text_columns.back().reason);
    return kText;
  }

  const InputContext& context_;
  bool whole_;
  DateEvidence dates_;
  Inference result_;
  absl::Status fault_;
};

}  // namespace

absl::StatusOr<Inference> TypeOfShape(const JsonShape& root, const InputContext& context,
                                      bool whole, DateOrder& date_order) {
  DateEvidence dates;
  GatherDates(root, dates);
  if (dates.order() != DateOrder::kDetect) date_order = dates.order();
  return TypeChooser(context, whole, dates).Choose(root);
}

}  // namespace dquob::reading
