#include "schemas/builder.h"

#include <algorithm>
#include <utility>

#include "base/limits.h"
#include "base/status.h"
#include "schemas/access.h"
#include "schemas/trusted_record.h"

namespace dquob {
namespace {

constexpr size_t kAlignmentClasses = std::countr_zero(kMaxAlignment) + 1;
static_assert(Block::kAlignment % kMaxAlignment == 0);
constexpr size_t kFirstCapacity = 1024;
// Below this, a copy is cheaper than the allocation that would replace the builder's memory.
constexpr size_t kHandOverBytes = size_t{64} << 10;

template <typename T>
void Store(uint8_t* at, size_t value) {
  const auto narrow = static_cast<T>(value);
  std::memcpy(at, &narrow, sizeof(T));
}

}  // namespace

void Builder::Clear() {
  size_ = 0;
  alignment_ = kOffsetBytes;
  table_too_large_ = false;
  fields_.clear();
  struct_bytes_.clear();
  vtable_count_ = 0;
  lent_.clear();
  if (memory_ == nullptr) capacity_ = 0;  // It was handed over, or the builder was moved from.
}

void Builder::Grow(size_t more) {
  size_t needed = size_ + more;
  if (needed >= kHandOverBytes) needed = std::max(needed, last_large_size_);
  // The slack saves moving a large vector again for the sake of the table that holds it.
  size_t capacity = needed + needed / 16 + kFirstCapacity;
  if (needed != last_large_size_) capacity = std::max(capacity, 2 * capacity_);
  capacity += -capacity & (Block::kAlignment - 1);
  BlockSource& blocks = blocks_ != nullptr ? *blocks_ : BlockSource::Current();
  Block block = capacity >= kHandOverBytes ? blocks.Take(capacity) : BlockSource().Take(capacity);
  uint8_t* end = block.data + capacity;
  if (size_ != 0) std::memcpy(end - size_, end_ - size_, size_);
  memory_ = std::move(block.owner);
  end_ = end;
  capacity_ = capacity;
}

void Builder::Reserve(size_t bytes) {
  if (bytes + kMaxAlignment > capacity_ - size_) Grow(bytes + kMaxAlignment);
}

inline uint8_t* Builder::Prepend(size_t prefix, size_t size, size_t alignment) {
  const size_t padding = -(size_ + size) & (alignment - 1);
  const size_t total = prefix + size + padding;
  if (total + kMaxAlignment > capacity_ - size_) Grow(total + kMaxAlignment);
  // A fixed length is quicker to clear than the exact one, and the rest is unused so far.
  if (padding != 0) std::memset(end_ - size_ - kMaxAlignment, 0, kMaxAlignment);
  alignment_ = std::max(alignment_, alignment);
  size_ += total;
  return end_ - size_;
}

Ref Builder::String(std::string_view text) {
  uint8_t* at = Prepend(kOffsetBytes, text.size() + 1, kOffsetBytes);
  Store<uint32_t>(at, text.size());
  if (!text.empty()) std::memcpy(at + kOffsetBytes, text.data(), text.size());
  at[kOffsetBytes + text.size()] = 0;
  return Here();
}

Builder::Space Builder::UninitializedVector(size_t count, size_t element_size, size_t alignment) {
  uint8_t* at = Prepend(kOffsetBytes, count * element_size, std::max(alignment, kOffsetBytes));
  Store<uint32_t>(at, count);
  return {Here(), at + kOffsetBytes};
}

Builder::Space Builder::LendVector(size_t count, size_t element_size, size_t alignment,
                                   std::shared_ptr<void>& owner) {
  const Space space = UninitializedVector(count, element_size, alignment);
  lent_.push_back({memory_, space.data, count * element_size, size_ - kOffsetBytes});
  owner = memory_;
  return space;
}

std::string_view Builder::StringAt(Ref string) const {
  const uint8_t* at = end_ - string.from_end;
  return {reinterpret_cast<const char*>(at + kOffsetBytes), Load<uint32_t>(at)};
}

Ref Builder::Vector(const void* data, size_t count, size_t element_size, size_t alignment) {
  const Space space = UninitializedVector(count, element_size, alignment);
  if (count != 0) std::memcpy(space.data, data, count * element_size);
  return space.ref;
}

Ref Builder::RefVector(std::span<const Ref> elements) {
  const Space space = UninitializedVector(elements.size(), kOffsetBytes, kOffsetBytes);
  uint8_t* at = space.data;
  for (const Ref element : elements) {
    Store<uint32_t>(at, element ? static_cast<size_t>(end_ - at) - element.from_end : 0);
    at += kOffsetBytes;
  }
  return space.ref;
}

Ref Builder::Struct(const void* data, size_t size, size_t alignment) {
  std::memcpy(Prepend(0, size, alignment), data, size);
  return Here();
}

void Builder::AddReal(const Field& field, double value) {
  if (MayOmitDefault(field) &&
      std::bit_cast<uint64_t>(value) == std::bit_cast<uint64_t>(field.default_real)) {
    return;
  }
  if (field.type.base == BaseType::kFloat) {
    Add(field.offset, static_cast<float>(value));
  } else {
    Add(field.offset, value);
  }
}

void Builder::AddStruct(uint16_t slot, const void* data, size_t size, size_t alignment) {
  Hold(slot, struct_bytes_.size(), size, alignment, kStruct);
  const auto* bytes = static_cast<const uint8_t*>(data);
  struct_bytes_.insert(struct_bytes_.end(), bytes, bytes + size);
}

// `vtable` was written last. Takes it back if an equal one is known; gives the one to use.
size_t Builder::ShareVtable(const uint8_t* vtable, size_t size) {
  for (size_t i = 0; i < std::min(vtable_count_, recent_vtables_.size()); ++i) {
    const uint8_t* known = end_ - recent_vtables_[i];
    if (Load<uint32_t>(known) == Load<uint32_t>(vtable) && std::memcmp(known, vtable, size) == 0) {
      size_ -= size;
      return recent_vtables_[i];
    }
  }
  recent_vtables_[vtable_count_++ % recent_vtables_.size()] = size_;
  return size_;
}

Ref Builder::EndTable(Table table) {
  const std::span<const HeldField> fields = std::span(fields_).subspan(table.first_field);

  // Laid out by falling alignment, the fields need no padding between them.
  std::array<size_t, kAlignmentClasses> next{};
  size_t vtable_size = kVtableHeaderBytes;
  for (const HeldField& field : fields) {
    next[field.log_alignment] += field.size;
    vtable_size = std::max(vtable_size, field.slot + sizeof(uint16_t));
  }
  size_t table_size = kOffsetBytes;
  size_t alignment = kOffsetBytes;
  for (size_t log = kAlignmentClasses; log-- > 0;) {
    if (next[log] != 0) alignment = std::max(alignment, size_t{1} << log);
    table_size += std::exchange(next[log], table_size);
  }
  table_too_large_ |= table_size > UINT16_MAX;

  // Where that spares padding, one four-byte field goes ahead of the eight-byte ones.
  const HeldField* leader = nullptr;
  if (alignment == 8 && (-(size_ + table_size - kOffsetBytes) & 4) != 0) {
    const auto found = std::ranges::find_if(
        fields, [](const HeldField& field) { return field.size == 4 && field.log_alignment == 2; });
    if (found != fields.end()) leader = &*found;
  }
  const size_t head = kOffsetBytes + (leader != nullptr ? 4 : 0);
  for (const size_t log : {2, 3}) next[log] += head - kOffsetBytes;

  uint8_t* vtable = Prepend(vtable_size + head, table_size - head, alignment);
  uint8_t* start = vtable + vtable_size;
  const size_t from_end = size_ - vtable_size;
  std::memset(vtable, 0, vtable_size);
  Store<uint16_t>(vtable, vtable_size);
  Store<uint16_t>(vtable + sizeof(uint16_t), table_size);
  for (const HeldField& field : fields) {
    const size_t offset = &field == leader ? kOffsetBytes : next[field.log_alignment];
    if (&field != leader) next[field.log_alignment] += field.size;
    Store<uint16_t>(vtable + field.slot, offset);
    uint8_t* at = start + offset;
    if (field.kind == kStruct) {
      std::memcpy(at, struct_bytes_.data() + field.value, field.size);
    } else if (field.size == 8) {
      Store<uint64_t>(at, field.value);
    } else if (field.size == 4) {
      Store<uint32_t>(at, field.kind == kRef ? from_end - offset - field.value : field.value);
    } else if (field.size == 2) {
      Store<uint16_t>(at, field.value);
    } else {
      Store<uint8_t>(at, field.value);
    }
  }
  Store<uint32_t>(start, ShareVtable(vtable, vtable_size) - from_end);

  fields_.resize(table.first_field);
  struct_bytes_.resize(table.first_struct_byte);
  return {static_cast<uint32_t>(from_end)};
}

absl::StatusOr<Bytes> Builder::Finish(Ref root, std::string_view file_identifier) {
  uint8_t* at = Prepend(0, kOffsetBytes + file_identifier.size(), alignment_);
  if (size_ > kMaxRecordBytes) {
    return absl::ResourceExhaustedError(
        Cat("a record of ", size_, " bytes passes FlatBuffers' limit of 2 GiB"));
  }
  if (table_too_large_) {
    return absl::ResourceExhaustedError(
        "the scalars and structs of one table pass FlatBuffers' limit of 64 KiB");
  }
  for (const Lent& lent : lent_) {
    if (lent.owner != memory_) std::memcpy(end_ - lent.from_end, lent.data, lent.bytes);
  }
  Store<uint32_t>(at, size_ - root.from_end);
  std::copy(file_identifier.begin(), file_identifier.end(), at + kOffsetBytes);
  return Bytes(at, size_);
}

absl::StatusOr<Record> Builder::FinishRecord(Ref root, const Schema& schema) {
  alignment_ = std::max(alignment_, AlignmentOf(schema));
  DQUOB_ASSIGN_OR_RETURN(const Bytes bytes, Finish(root, ModelOf(schema).file_identifier));
  // Queues count a record's size, so it must not keep much more than that alive.
  const bool hand_over = size_ >= kHandOverBytes && size_ >= capacity_ / 2;
  Record record =
      hand_over ? TrustedRecord::Within(TrustedRecord::Anchor(schema, std::move(memory_)), bytes)
                : TrustedRecord::Copy(schema, bytes);
  if (size_ >= kHandOverBytes) {
    last_large_size_ = size_;
    memory_.reset();
  }
  Clear();
  return record;
}

}  // namespace dquob
