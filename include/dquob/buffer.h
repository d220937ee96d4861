#ifndef DQUOB_BUFFER_H_
#define DQUOB_BUFFER_H_

#include <cstdint>
#include <memory>
#include <span>
#include <utility>

namespace dquob {

// Borrowed bytes.
using Bytes = std::span<const uint8_t>;

// Immutable bytes, shared by reference count. The last reference may die on any thread.
class Buffer {
 public:
  Buffer() = default;

  // Shares `bytes` without a copy. They must stay unchanged for as long as `owner` lives.
  Buffer(std::shared_ptr<const void> owner, Bytes bytes)
      : owner_(std::move(owner)), bytes_(bytes) {}

  // Takes over a container of bytes, such as a std::vector or a flatbuffers::DetachedBuffer.
  template <typename Container>
  static Buffer Own(Container container) {
    auto owner = std::make_shared<const Container>(std::move(container));
    const Bytes bytes(reinterpret_cast<const uint8_t*>(owner->data()),
                      owner->size() * sizeof(*owner->data()));
    return {std::move(owner), bytes};
  }

  Bytes bytes() const { return bytes_; }
  const std::shared_ptr<const void>& owner() const { return owner_; }

 private:
  std::shared_ptr<const void> owner_;
  Bytes bytes_;
};

}  // namespace dquob

#endif  // DQUOB_BUFFER_H_
