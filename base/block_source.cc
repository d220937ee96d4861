#include "base/block_source.h"

namespace dquob {

BlockSource& BlockSource::Current() {
  static auto* const ordinary = new BlockSource;
  return current_ != nullptr ? *current_ : *ordinary;
}

Block BlockSource::Take(size_t bytes) {
  auto memory = std::make_shared_for_overwrite<uint8_t[]>(bytes + Block::kAlignment);
  uint8_t* data = memory.get();
  data += -reinterpret_cast<uintptr_t>(data) & (Block::kAlignment - 1);
  return {std::move(memory), data};
}

}  // namespace dquob
