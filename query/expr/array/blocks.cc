#include "query/expr/array/blocks.h"

#include <algorithm>
#include <cstring>

#include "schemas/access.h"

namespace dquob::expr {
namespace {

bool IsAligned(const void* data, size_t size) {
  return (reinterpret_cast<uintptr_t>(data) & (size - 1)) == 0;
}

}  // namespace

LaneConversion::LaneConversion(BaseType type, BaseType lane, bool exact) {
  if (type == lane) return;
  if (type != BaseType::kUint64 || lane != BaseType::kInt64) kernel_ = ConversionKernel(type, lane);
  if (!exact || (type != BaseType::kInt64 && type != BaseType::kUint64)) return;
  constexpr uint64_t kExactInDouble = uint64_t{1} << 53;
  if (lane == BaseType::kInt64) excess_ = uint64_t{1} << 63;
  if (lane == BaseType::kDouble) {
    bias_ = type == BaseType::kInt64 ? kExactInDouble : 0;
    excess_ = ~(kExactInDouble + bias_ - 1);
  }
}

bool LaneConversion::Fits(const void* elements, size_t count) const {
  return excess_ == 0 || (CombinedBits(elements, count, bias_) & excess_) == 0;
}

void PadBlock(uint8_t* block, size_t size, size_t count) {
  for (size_t i = count; i < WholeGranules(count); ++i) std::memcpy(block + i * size, block, size);
}

const uint8_t* GatherBlock(Cursor& cursor, size_t size, size_t count, uint8_t* room) {
  const uint8_t* adjacent = cursor.TakeAdjacent(count);
  if (adjacent == nullptr) {
    cursor.Copy(count, room);
  } else if (count % kGranule == 0 && IsAligned(adjacent, size)) {
    return adjacent;
  } else {
    std::memcpy(room, adjacent, count * size);
  }
  PadBlock(room, size, count);
  return room;
}

const void* BlockReader::Next(size_t count) {
  const uint8_t* elements = GatherBlock(cursor_, size_, count, gathered_);
  if (conversion_.kernel() == nullptr) return elements;
  conversion_.kernel()(elements, nullptr, converted_, WholeGranules(count));
  return converted_;
}

void ForEachBlock(const Array& array, BaseType type, BaseType lane,
                  absl::FunctionRef<void(const void* data, size_t count)> visit) {
  const size_t count = array.Count();
  if (count == 0) return;
  if (type == lane && array.IsContiguous() && IsAligned(array.data, array.element_size)) {
    visit(array.data, count);
    return;
  }
  BlockReader reader(array, type, lane);
  for (size_t done = 0; done < count; done += kBlock) {
    const size_t size = std::min(kBlock, count - done);
    visit(reader.Next(size), size);
  }
}

uint64_t CombinedBits(const void* words, size_t count, uint64_t bias) {
  uint64_t bits = 0;
  for (size_t i = 0; i < count; ++i) {
    bits |= Load<uint64_t>(static_cast<const uint8_t*>(words) + i * sizeof(uint64_t)) + bias;
  }
  return bits;
}

}  // namespace dquob::expr
