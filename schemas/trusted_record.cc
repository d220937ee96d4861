#include "schemas/trusted_record.h"

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <new>

#include "schemas/model.h"

namespace dquob {
namespace {

// Gives std::allocate_shared a block with `extra` bytes after what it asks for, and says where.
template <typename T>
struct WithRoomAfter {
  using value_type = T;

  WithRoomAfter(size_t extra, uint8_t** room) : extra(extra), room(room) {}
  template <typename U>
  explicit WithRoomAfter(const WithRoomAfter<U>& other) : extra(other.extra), room(other.room) {}

  T* allocate(size_t count) {  // NOLINT(readability-identifier-naming)
    void* block = ::operator new(count * sizeof(T) + extra);
    *room = static_cast<uint8_t*>(block) + count * sizeof(T);
    return static_cast<T*>(block);
  }
  void deallocate(T* block, size_t /*count*/) {  // NOLINT(readability-identifier-naming)
    ::operator delete(block);
  }
  template <typename U>
  bool operator==(const WithRoomAfter<U>& /*other*/) const {
    return true;
  }

  size_t extra;
  uint8_t** room;
};

size_t PaddingToAlign(const uint8_t* at, size_t alignment) {
  return -reinterpret_cast<uintptr_t>(at) & (alignment - 1);
}

}  // namespace

Record TrustedRecord::Copy(const Schema& schema, Bytes bytes) {
  const size_t alignment = AlignmentOf(schema);
  uint8_t* room = nullptr;
  std::shared_ptr<const Schema> anchor = std::allocate_shared<Schema>(
      WithRoomAfter<Schema>(bytes.size() + alignment - 1, &room), schema);
  room += PaddingToAlign(room, alignment);
  std::memcpy(room, bytes.data(), bytes.size());
  return Within(std::move(anchor), {room, bytes.size()});
}

Record TrustedRecord::Share(const Schema& schema, const Buffer& buffer) {
  const Bytes bytes = buffer.bytes();
  if (PaddingToAlign(bytes.data(), AlignmentOf(schema)) != 0) return Copy(schema, bytes);
  return Within(Anchor(schema, buffer.owner()), bytes);
}

void TrustedRecord::Unbatch(Record& record) {
  // A larger record travels in a frame of its own.
  constexpr size_t kMaxBatchedBytes = size_t{16} << 10;
  // Copy puts the bytes straight after the schema, but for the rest of its block and padding.
  constexpr uintptr_t kMaxLead = 64;
  const uintptr_t lead = reinterpret_cast<uintptr_t>(record.bytes_.data()) -
                         reinterpret_cast<uintptr_t>(record.schema_.get());
  if (lead <= kMaxLead || record.bytes_.size() > kMaxBatchedBytes) return;
  record = Copy(record.schema(), record.bytes_);
}

std::shared_ptr<const Schema> TrustedRecord::Anchor(const Schema& schema,
                                                    std::shared_ptr<const void> owner) {
  auto both =
      std::make_shared<std::pair<Schema, std::shared_ptr<const void>>>(schema, std::move(owner));
  const Schema* held = &both->first;
  return {std::move(both), held};
}

}  // namespace dquob
