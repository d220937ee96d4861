#include "schemas/trusted_record.h"

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <new>
#include <type_traits>

#include "base/block_source.h"
#include "schemas/model.h"
#include "schemas/recycler.h"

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

// One thread's reference to a schema, which all the records that it makes of that type share. The
// thread counts them privately, so it does not contend with the threads that let go of them.
class SchemaLease {
 public:
  explicit SchemaLease(const Schema& schema) : anchored_(schema, /*batch=*/false) {}

  const Schema& schema() const { return anchored_.schema; }

  // For the thread that made it, which gave it to that many records.
  void Retire(int64_t records) { Add(records); }
  // For each of those records.
  void Release() { Add(-1); }

 private:
  // The balance is negative until the lease is retired, so only the last call brings it to zero.
  void Add(int64_t amount) {
    if (balance_.fetch_add(amount, std::memory_order_acq_rel) + amount == 0) delete this;
  }

  const Anchored anchored_;
  std::array<char, 40> apart_{};  // The schema is read on cores that do not write the balance.
  std::atomic<int64_t> balance_ = 0;
};

// What a recycled block holds beside its count.
class Tenant {
 public:
  Tenant(SchemaLease* lease, const std::shared_ptr<const void>& owner)
      : lease_(lease), owner_(owner) {}
  Tenant(const Tenant&) = delete;
  Tenant& operator=(const Tenant&) = delete;
  ~Tenant() { lease_->Release(); }

 private:
  SchemaLease* const lease_;
  const std::shared_ptr<const void> owner_;
};

// Makes the anchors of one thread's small records.
class SmallRecords {
 public:
  static constexpr size_t kAnchorBytes = 48;
  static constexpr size_t kMostBytes = Recycler::kLargestBlock - kAnchorBytes;

  // Null once the thread has begun to exit.
  static SmallRecords* OfThisThread() {
    if (current_ == nullptr && !has_exited_) [[unlikely]] {
      static thread_local SmallRecords records;
      current_ = &records;
    }
    return current_;
  }

  SmallRecords() = default;
  SmallRecords(const SmallRecords&) = delete;
  SmallRecords& operator=(const SmallRecords&) = delete;
  ~SmallRecords() {
    current_ = nullptr;
    has_exited_ = true;
    for (const Slot& slot : slots_) {
      if (slot.lease != nullptr) slot.lease->Retire(slot.records);
    }
    recycler_->Close();
  }

  // An anchor with `size` bytes at `room`.
  std::shared_ptr<const Schema> WithRoom(const Schema& schema, size_t size, uint8_t*& room) {
    Slot* const slot = SlotOf(schema);
    void* const block = recycler_->Take(kAnchorBytes + size);
    room = static_cast<uint8_t*>(block) + kAnchorBytes;
    if (slot != nullptr) return Leased(*slot, block, nullptr);
    auto anchored = std::allocate_shared<Anchored>(InBlock<Anchored, kAnchorBytes>(block), schema,
                                                   /*batch=*/false);
    const Schema* held = &anchored->schema;
    return {std::move(anchored), held};
  }

  std::shared_ptr<const Schema> WithOwner(const Schema& schema,
                                          const std::shared_ptr<const void>& owner) {
    if (Slot* const slot = SlotOf(schema))
      return Leased(*slot, recycler_->Take(kAnchorBytes), owner);
    using Both = std::pair<Anchored, std::shared_ptr<const void>>;
    constexpr size_t kBytes = kAnchorBytes + sizeof(owner);
    auto both = std::allocate_shared<Both>(InBlock<Both, kBytes>(recycler_->Take(kBytes)),
                                           Anchored(schema, /*batch=*/false), owner);
    const Schema* held = &both->first.schema;
    return {std::move(both), held};
  }

 private:
  struct Slot {
    const SchemaModel* model = nullptr;
    SchemaLease* lease = nullptr;
    int64_t records = 0;
  };

  // Gives std::allocate_shared a block that is already taken, of which it may use `kBytes`.
  template <typename T, size_t kBytes>
  struct InBlock {
    using value_type = T;
    template <typename U>
    struct rebind {                      // NOLINT(readability-identifier-naming)
      using other = InBlock<U, kBytes>;  // NOLINT(readability-identifier-naming)
    };

    explicit InBlock(void* block) : block(block) {}
    template <typename U>
    explicit InBlock(const InBlock<U, kBytes>& other) : block(other.block) {}

    T* allocate(size_t /*count*/) {  // NOLINT(readability-identifier-naming)
      static_assert(sizeof(T) <= kBytes && alignof(T) <= Recycler::kAlignment);
      return static_cast<T*>(block);
    }
    void deallocate(T* taken, size_t /*count*/) {  // NOLINT(readability-identifier-naming)
      Recycler::GiveUp(taken, current_ != nullptr ? current_->recycler_ : nullptr);
    }
    template <typename U>
    bool operator==(const InBlock<U, kBytes>& other) const {
      return block == other.block;
    }

    void* block;
  };

  static std::shared_ptr<const Schema> Leased(Slot& slot, void* block,
                                              const std::shared_ptr<const void>& owner) {
    ++slot.records;
    return {std::allocate_shared<Tenant>(InBlock<Tenant, kAnchorBytes>(block), slot.lease, owner),
            &slot.lease->schema()};
  }

  // Null if the schema has no lease. A thread that goes round more schemas than it has slots would
  // otherwise make a lease for each record.
  Slot* SlotOf(const Schema& schema) {
    constexpr size_t kMissesPerLease = 64;
    const SchemaModel* const model = &ModelOf(schema);
    for (Slot& slot : slots_) {
      if (slot.model == model) return &slot;
    }
    if (leases_made_ >= slots_.size() && ++misses_ % kMissesPerLease != 0) return nullptr;
    Slot& slot = slots_[leases_made_++ % slots_.size()];
    const Slot old = std::exchange(slot, {model, new SchemaLease(schema)});
    if (old.lease != nullptr) old.lease->Retire(old.records);
    return &slot;
  }

  static inline thread_local SmallRecords* current_ = nullptr;
  static inline thread_local bool has_exited_ = false;

  Recycler* const recycler_ = Recycler::Open();
  std::array<Slot, 8> slots_;
  size_t leases_made_ = 0;
  size_t misses_ = 0;
};
static_assert(SmallRecords::kAnchorBytes % Recycler::kAlignment == 0);

}  // namespace

Record TrustedRecord::Copy(const Schema& schema, Bytes bytes) {
  if (bytes.size() >= BlockSource::kLeastBytes && BlockSource::Current().is_shared()) {
    Block block = BlockSource::Current().Take(bytes.size());
    std::memcpy(block.data, bytes.data(), bytes.size());
    return Within(AnchorWithOwner(schema, /*batch=*/false, std::move(block.owner)),
                  {block.data, bytes.size()});
  }
  uint8_t* room = nullptr;
  const bool is_small =
      bytes.size() <= SmallRecords::kMostBytes && AlignmentOf(schema) <= Recycler::kAlignment;
  SmallRecords* const small = is_small ? SmallRecords::OfThisThread() : nullptr;
  std::shared_ptr<const Schema> anchor =
      small != nullptr ? small->WithRoom(schema, bytes.size(), room)
                       : AnchorWithRoom(schema, /*batch=*/false, bytes.size(), room);
  std::memcpy(room, bytes.data(), bytes.size());
  return Within(std::move(anchor), {room, bytes.size()});
}

Record TrustedRecord::Share(const Schema& schema, const Buffer& buffer) {
  const Bytes bytes = buffer.bytes();
  if (PaddingToAlign(bytes.data(), AlignmentOf(schema)) != 0) return Copy(schema, bytes);
  if (SmallRecords* const small = SmallRecords::OfThisThread()) {
    return Within(small->WithOwner(schema, buffer.owner()), bytes);
  }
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
