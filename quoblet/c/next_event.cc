#include "quoblet/c/next_event.h"

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <utility>

#include "absl/strings/str_split.h"
#include "base/status.h"
#include "dquob/producer.h"
#include "schemas/model.h"

namespace dquob::c {
namespace {

// No record has room for more, whatever their type.
constexpr size_t kMaxElements = size_t{1} << 31;

absl::StatusOr<size_t> CountElements(size_t rank, const size_t* lengths) {
  if (rank > 0 && lengths == nullptr) return Invalid("the shape is NULL");
  const std::span shape(lengths, rank);
  if (std::ranges::find(shape, 0) != shape.end()) return 0;
  size_t count = 1;
  for (const size_t length : shape) {
    if (length > kMaxElements / count) {
      return absl::ResourceExhaustedError("it passes FlatBuffers' limit of 2 GiB");
    }
    count *= length;
  }
  return count;
}

template <typename T>
void SetElements(const ValueSlot& slot, const void* data, size_t rank, size_t count) {
  const auto* first = static_cast<const T*>(data);
  rank == 0 ? slot.Set(*first) : slot.Set(std::span(first, count));
}

template <typename T>
void* BorrowElements(const ValueSlot& slot, size_t count) {
  return slot.Borrow<T>(count).data();
}

struct Elements {
  decltype(&SetElements<bool>) set;
  decltype(&BorrowElements<bool>) borrow;
};

template <typename T>
constexpr Elements kElementsOf{SetElements<T>, BorrowElements<T>};

absl::StatusOr<const Elements*> ElementsOf(int type) {
  switch (type) {
    case DQUOB_BOOL8:
      return &kElementsOf<bool>;
    case DQUOB_INT8:
      return &kElementsOf<int8_t>;
    case DQUOB_UINT8:
      return &kElementsOf<uint8_t>;
    case DQUOB_INT16:
      return &kElementsOf<int16_t>;
    case DQUOB_UINT16:
      return &kElementsOf<uint16_t>;
    case DQUOB_INT32:
      return &kElementsOf<int32_t>;
    case DQUOB_UINT32:
      return &kElementsOf<uint32_t>;
    case DQUOB_INT64:
      return &kElementsOf<int64_t>;
    case DQUOB_UINT64:
      return &kElementsOf<uint64_t>;
    case DQUOB_FLOAT32:
      return &kElementsOf<float>;
    case DQUOB_FLOAT64:
      return &kElementsOf<double>;
    default:
      return Invalid(type, " is not an element type, such as DQUOB_FLOAT32");
  }
}

// The table or struct that `name` leads to from `type`'s union; null for anything else.
const Object* MemberNamed(const SchemaModel& model, const Type& type, std::string_view name) {
  const auto& members = model.enums[type.index].values;
  const auto member = std::ranges::find(members, name, &EnumValue::name);
  if (member == members.end() || member->member.base != BaseType::kObject) return nullptr;
  return &model.objects[member->member.index];
}

}  // namespace

ValueSlot NextEvent::Field(std::string_view path) {
  started_ = true;
  kept_ = {};
  ValueSlot slot = builder_.root();
  for (const absl::string_view name : absl::StrSplit(ToAbsl(path), '.')) slot = slot[ToStd(name)];
  return slot;
}

bool NextEvent::Has(std::string_view path) const {
  const SchemaModel& model = ModelOf(schema_);
  const Object* object = &model.root_table();
  const Type* choice = nullptr;
  for (const absl::string_view part : absl::StrSplit(ToAbsl(path), '.')) {
    if (choice != nullptr) {
      object = MemberNamed(model, *std::exchange(choice, nullptr), ToStd(part));
      if (object == nullptr) return false;
      continue;
    }
    if (object == nullptr) return false;
    const auto field = std::ranges::find(object->fields, ToStd(part), &dquob::Field::name);
    if (field == object->fields.end() || field->deprecated) return false;
    object = field->type.base == BaseType::kObject ? &model.objects[field->type.index] : nullptr;
    if (field->type.base == BaseType::kUnion) choice = &field->type;
  }
  return true;
}

absl::Status NextEvent::SetArray(std::string_view path, int type, const void* data, size_t rank,
                                 const size_t* shape) {
  DQUOB_ASSIGN_OR_RETURN(const Elements* elements, ElementsOf(type));
  DQUOB_ASSIGN_OR_RETURN(const size_t count, CountElements(rank, shape));
  if (count > 0 && data == nullptr) return Invalid("the data is NULL");
  // An empty array may have no address, and memcpy must be given one.
  static constexpr uint64_t kNothing = 0;
  elements->set(Field(path), count > 0 ? data : &kNothing, rank, count);
  if (rank > 0) SetShape(path, {shape, rank});
  return absl::OkStatus();
}

absl::Status NextEvent::PlaceBlock(std::string_view path, size_t rank, const size_t* shape,
                                   const size_t* start, const size_t* whole) {
  if (rank == 0) return Invalid("a block needs a rank of at least 1");
  if (shape == nullptr || start == nullptr || whole == nullptr) {
    return Invalid("a block needs a shape, a start and a whole shape, each as long as its rank");
  }
  for (const char* suffix : {"_shape", "_start", "_whole"}) {
    if (!Has(Cat(path, suffix))) {
      return Invalid("a block needs the field '", path, suffix,
                     "'; add it to the schema as [long]");
    }
  }
  for (size_t axis = 0; axis < rank; ++axis) {
    // Fortran's integers are signed, so a start before the first element comes as a huge one.
    const auto first = static_cast<int64_t>(start[axis]);
    const auto length = static_cast<int64_t>(whole[axis]);
    if (first >= 0 && first <= length && shape[axis] <= whole[axis] - start[axis]) continue;
    return Invalid("the block does not lie inside the whole: ", shape[axis],
                   " elements at an offset of ", first, " along an axis of ", length);
  }
  Field(Cat(path, "_start")).Set(std::span(start, rank));
  Field(Cat(path, "_whole")).Set(std::span(whole, rank));
  return absl::OkStatus();
}

absl::StatusOr<void*> NextEvent::BorrowArray(std::string_view path, int type, size_t rank,
                                             const size_t* shape) {
  DQUOB_ASSIGN_OR_RETURN(const Elements* elements, ElementsOf(type));
  if (rank == 0) return Invalid("an array that is borrowed needs a rank of at least 1");
  DQUOB_ASSIGN_OR_RETURN(const size_t count, CountElements(rank, shape));
  void* const first = elements->borrow(Field(path), count);
  SetShape(path, {shape, rank});
  return first;
}

void NextEvent::SetShape(std::string_view path, std::span<const size_t> lengths) {
  if (const std::string companion = Cat(path, "_shape"); Has(companion))
    Field(companion).Set(lengths);
}

absl::StatusOr<bool> NextEvent::IsWanted(Publisher& publisher, const PublishOptions& options) {
  if (kept_) return true;
  if (!mistake_.ok()) return Finish().status();
  absl::StatusOr<bool> is_wanted = publisher.Wants(builder_, options);
  started_ = started_ && is_wanted.value_or(false);
  return is_wanted;
}

void NextEvent::Note(const absl::Status& status) {
  if (status.ok()) return;
  started_ = true;
  kept_ = {};
  mistake_.Update(status);
}

absl::StatusOr<Record> NextEvent::Finish() {
  if (kept_) return std::exchange(kept_, {});
  started_ = false;
  absl::StatusOr<Record> record = builder_.Finish();
  if (!mistake_.ok()) return std::exchange(mistake_, {});
  return record;
}

}  // namespace dquob::c
