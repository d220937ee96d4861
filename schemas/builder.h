// Builds FlatBuffers of types that are known only at run time.
#ifndef DQUOB_SCHEMAS_BUILDER_H_
#define DQUOB_SCHEMAS_BUILDER_H_

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "base/block_source.h"
#include "dquob/buffer.h"
#include "dquob/record.h"
#include "schemas/model.h"

namespace dquob {

// A string, vector, table or union member that a Builder has written. The default one is NULL.
struct Ref {
  uint32_t from_end = 0;
  explicit operator bool() const { return from_end != 0; }
};

// Writes one record at a time and keeps its memory for the next. It trusts the caller to follow
// the schema: to add each field at most once, with the right type, and every required one.
//
// A table's fields are held back until EndTable. So, unlike with flatbuffers::FlatBufferBuilder,
// they may come in any order, and strings, vectors and other tables may be built in between:
//
//   builder.Clear();
//   const Builder::Table row = builder.StartTable();
//   builder.AddInteger(fields[0], 7);
//   builder.AddRef(fields[1].offset, builder.String("JFK"));
//   return builder.Finish(builder.EndTable(row), model.file_identifier);
//
// A union is two fields: its tag, a uint8 at `slot - 2`, and a Ref at `slot`. A vector of unions is
// a Vector of tags and a RefVector.
class Builder {
 public:
  // An open table.
  struct Table {
    size_t first_field = 0;
    size_t first_struct_byte = 0;
  };

  // Room for a vector's elements. `data` is aligned, and valid until the builder is next called.
  struct Space {
    Ref ref;
    uint8_t* data = nullptr;
  };

  // Large records are built in blocks from `blocks`, or else from BlockSource::Current.
  Builder() = default;
  explicit Builder(std::shared_ptr<BlockSource> blocks) : blocks_(std::move(blocks)) {}
  Builder(Builder&& other) noexcept = default;
  Builder& operator=(Builder&& other) noexcept = default;

  // Starts a new record, dropping any unfinished one. Call it before each record but the first.
  void Clear();

  Ref String(std::string_view text);
  // A vector of scalars or structs. `data` must not point into this builder.
  Ref Vector(const void* data, size_t count, size_t element_size, size_t alignment);
  // The same, for the caller to fill: every byte, the padding of structs included.
  Space UninitializedVector(size_t count, size_t element_size, size_t alignment);
  // The same, to be filled at any time before Finish. If the record has to move meanwhile, the
  // elements are copied at Finish. `owner` is set to what keeps `data` allocated.
  Space LendVector(size_t count, size_t element_size, size_t alignment,
                   std::shared_ptr<void>& owner);
  // Makes room for that many more bytes, so that what is lent next need not move.
  void Reserve(size_t bytes);
  // A vector of strings, tables or union members. Only the last kind may hold NULL.
  Ref RefVector(std::span<const Ref> elements);
  // A struct that is a union's member.
  Ref Struct(const void* data, size_t size, size_t alignment);

  // Tables nest: fields go to the one that was started last and is still open.
  Table StartTable() const { return {fields_.size(), struct_bytes_.size()}; }
  Ref EndTable(Table table);

  // Stores a scalar, whatever its default. `slot` is the Field's `offset`.
  template <typename T>
  void Add(uint16_t slot, T value) {
    static_assert(std::is_arithmetic_v<T> && sizeof(T) <= sizeof(uint64_t));
    uint64_t bits = 0;
    std::memcpy(&bits, &value, sizeof(T));
    AddBits(slot, bits, sizeof(T));
  }
  // Stores the low `size` bytes of `bits` as a scalar.
  void AddBits(uint16_t slot, uint64_t bits, size_t size) { Hold(slot, bits, size, size, kScalar); }
  // Stores an integer, bool, enum or union tag, cut to the field's width, unless absence means the
  // same. A uint64 is passed as its bits.
  void AddInteger(const Field& field, int64_t value) {
    if (value == field.default_integer && MayOmitDefault(field)) return;
    AddBits(field.offset, static_cast<uint64_t>(value), ScalarSize(field.type.base));
  }
  // Stores a float or double, unless absence means the same. -0.0 is not 0.0.
  void AddReal(const Field& field, double value);
  // Copies a struct into the table.
  void AddStruct(uint16_t slot, const void* data, size_t size, size_t alignment);
  // Does nothing if `ref` is NULL.
  void AddRef(uint16_t slot, Ref ref) {
    if (ref) Hold(slot, ref.from_end, sizeof(uint32_t), sizeof(uint32_t), kRef);
  }

  // The record, aligned and borrowed until the next Clear. `file_identifier` is empty or has four
  // bytes. ResourceExhausted if the record passes 2 GiB, or one table's own fields 64 KiB.
  absl::StatusOr<Bytes> Finish(Ref root, std::string_view file_identifier = {});
  // The same, with the identifier of `schema`, and then Clear. A small record is copied; a large
  // one takes the builder's memory with it.
  absl::StatusOr<Record> FinishRecord(Ref root, const Schema& schema);

  // The bytes written so far.
  size_t size() const { return size_; }
  // A string that has been written. It is valid until the builder is next called.
  std::string_view StringAt(Ref string) const;

 private:
  enum Kind : uint8_t { kScalar, kRef, kStruct };
  struct HeldField {
    uint64_t value;  // A scalar's bits, a Ref, or a position in `struct_bytes_`.
    uint32_t size;
    uint16_t slot;
    uint8_t log_alignment;
    Kind kind;
  };

  struct Lent {
    std::shared_ptr<void> owner;
    const uint8_t* data;
    size_t bytes;
    size_t from_end;
  };

  void Hold(uint16_t slot, uint64_t value, size_t size, size_t alignment, Kind kind) {
    HeldField& field = fields_.emplace_back();
    field.value = value;
    field.size = static_cast<uint32_t>(size);
    field.slot = slot;
    field.log_alignment = static_cast<uint8_t>(std::countr_zero(alignment));
    field.kind = kind;
  }
  // Prepends `prefix + size` bytes, such that those after the prefix are aligned.
  uint8_t* Prepend(size_t prefix, size_t size, size_t alignment);
  void Grow(size_t more);
  size_t ShareVtable(const uint8_t* vtable, size_t size);
  Ref Here() const { return {static_cast<uint32_t>(size_)}; }

  std::shared_ptr<BlockSource> blocks_;
  // The record grows downward from `end_`, which is aligned for every type.
  std::shared_ptr<void> memory_;
  uint8_t* end_ = nullptr;
  size_t capacity_ = 0;
  size_t size_ = 0;
  size_t alignment_ = sizeof(uint32_t);
  bool table_too_large_ = false;
  size_t last_large_size_ = 0;  // The next large record is likely to be as large.
  std::vector<Lent> lent_;

  std::vector<HeldField> fields_;
  std::vector<uint8_t> struct_bytes_;
  std::array<size_t, 16> recent_vtables_{};  // Distances from `end_`.
  size_t vtable_count_ = 0;
};

// Write a scalar of `type` at `at`, such as into a struct or an uninitialised vector.
inline void StoreInteger(BaseType type, int64_t value, uint8_t* at) {
  switch (ScalarSize(type)) {
    case 1:
      std::memcpy(at, &value, 1);
      break;
    case 2:
      std::memcpy(at, &value, 2);
      break;
    case 4:
      std::memcpy(at, &value, 4);
      break;
    default:
      std::memcpy(at, &value, 8);
  }
}

inline void StoreReal(BaseType type, double value, uint8_t* at) {
  if (type == BaseType::kFloat) {
    const auto narrow = static_cast<float>(value);
    std::memcpy(at, &narrow, sizeof(narrow));
  } else {
    std::memcpy(at, &value, sizeof(value));
  }
}

}  // namespace dquob

#endif  // DQUOB_SCHEMAS_BUILDER_H_
