#include "schemas/trusted_record.h"

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <new>
#include <type_traits>

#include "base/block_source.h"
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

// What every anchor points to.
struct Anchored {
  Anchored(const Schema& schema, bool batch) : schema(schema), batch(batch) {}

  Schema schema;
  bool batch;
};
static_assert(std::is_standard_layout_v<Anchored>);

std::shared_ptr<const Schema> AnchorWithRoom(const Schema& schema, bool batch, size_t size,
                                             uint8_t*& room) {
  const size_t alignment = AlignmentOf(schema);
  auto anchored = std::allocate_shared<Anchored>(
      WithRoomAfter<Anchored>(size + alignment - 1, &room), schema, batch);
  room += PaddingToAlign(room, alignment);
  const Schema* held = &anchored->schema;
  return {std::move(anchored), held};
}

std::shared_ptr<const Schema> AnchorWithOwner(const Schema& schema, bool batch,
                                              std::shared_ptr<const void>&& owner) {
  auto both = std::make_shared<std::pair<Anchored, std::shared_ptr<const void>>>(
      Anchored(schema, batch), std::move(owner));
  const Schema* held = &both->first.schema;
  return {std::move(both), held};
}

}  // namespace

Record TrustedRecord::Copy(const Schema& schema, Bytes bytes) {
  if (bytes.size() >= BlockSource::kLeastBytes && BlockSource::Current().is_shared()) {
    Block block = BlockSource::Current().Take(bytes.size());
    std::memcpy(block.data, bytes.data(), bytes.size());
    return Within(AnchorWithOwner(schema, /*batch=*/false, std::move(block.owner)),
                  {block.data, bytes.size()});
  }
  uint8_t* room = nullptr;
  std::shared_ptr<const Schema> anchor =
      AnchorWithRoom(schema, /*batch=*/false, bytes.size(), room);
  std::memcpy(room, bytes.data(), bytes.size());
  return Within(std::move(anchor), {room, bytes.size()});
}

Record TrustedRecord::Share(const Schema& schema, const Buffer& buffer) {
  const Bytes bytes = buffer.bytes();
  if (PaddingToAlign(bytes.data(), AlignmentOf(schema)) != 0) return Copy(schema, bytes);
  return Within(AnchorWithOwner(schema, /*batch=*/false, std::shared_ptr(buffer.owner())), bytes);
}

void TrustedRecord::Unbatch(Record& record) {
  // A larger record travels in a frame of its own.
  constexpr size_t kMaxBatchedBytes = size_t{16} << 10;
  const bool batch = reinterpret_cast<const Anchored*>(record.schema_.get())->batch;
  if (batch && record.bytes_.size() <= kMaxBatchedBytes) {
    record = Copy(record.schema(), record.bytes_);
  }
}

std::shared_ptr<const Schema> TrustedRecord::Anchor(const Schema& schema,
                                                    std::shared_ptr<const void> owner) {
  return AnchorWithOwner(schema, /*batch=*/true, std::move(owner));
}

std::shared_ptr<const Schema> TrustedRecord::NewBatch(const Schema& schema, size_t size,
                                                      uint8_t*& room) {
  return AnchorWithRoom(schema, /*batch=*/true, size, room);
}

}  // namespace dquob
