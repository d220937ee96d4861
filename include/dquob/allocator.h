#ifndef DQUOB_ALLOCATOR_H_
#define DQUOB_ALLOCATOR_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "dquob/buffer.h"
#include "dquob/publisher.h"
#include "flatbuffers/flatbuffers.h"

namespace dquob {

// Has generated code build its events in a publisher's memory, so that nothing is copied:
//
//   BorrowingAllocator allocator(publisher);
//   flatbuffers::FlatBufferBuilder builder(expected_bytes, &allocator);
//   ...
//   builder.Finish(root);
//   publisher.Publish(allocator.Take(builder));
//
// The publisher must outlive it, and it must outlive the builders. One thread uses it at a time.
class BorrowingAllocator final : public flatbuffers::Allocator {
 public:
  explicit BorrowingAllocator(const Publisher& publisher) : publisher_(publisher) {}

  // The record that `builder` has finished. The builder is reset, and borrows anew for the next.
  Buffer Take(flatbuffers::FlatBufferBuilder& builder) {
    const Bytes bytes(builder.GetBufferPointer(), builder.GetSize());
    const auto loan = Find(bytes.data());
    // A builder that has another allocator gives up its own memory.
    if (loan == loans_.end()) return Buffer::Own(builder.Release());
    Buffer record(loan->owner, bytes);
    builder.Reset();
    return record;
  }

  uint8_t* allocate(size_t size) override {
    return loans_.emplace_back(publisher_.Borrow(size)).bytes.data();
  }
  void deallocate(uint8_t* first, size_t /*size*/) override { loans_.erase(Find(first)); }

 private:
  std::vector<Loan>::iterator Find(const uint8_t* address) {
    return std::ranges::find_if(loans_, [address](const Loan& loan) {
      return reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(loan.bytes.data()) <
             std::max<size_t>(loan.bytes.size(), 1);
    });
  }

  const Publisher& publisher_;
  std::vector<Loan> loans_;
};

}  // namespace dquob

#endif  // DQUOB_ALLOCATOR_H_
