#ifndef DQUOB_BASE_BLOCK_SOURCE_H_
#define DQUOB_BASE_BLOCK_SOURCE_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

namespace dquob {

// Uninitialised bytes, which go back to their source with the last copy of `owner`.
struct Block {
  static constexpr size_t kAlignment = 64;

  std::shared_ptr<void> owner;
  uint8_t* data = nullptr;
};

// Where the memory of large events comes from. This one is the ordinary allocator. A node's own
// reuses its blocks, and other processes may be able to read them. Thread-safe.
class BlockSource {
 public:
  // Smaller things are quicker to allocate and to copy than to take a block for.
  static constexpr size_t kLeastBytes = size_t{16} << 10;

  // Makes `source`, which outlives it, the one for what this thread builds. These nest.
  class Scope {
   public:
    explicit Scope(BlockSource* source) : outer_(std::exchange(current_, source)) {}
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() { current_ = outer_; }

   private:
    BlockSource* const outer_;
  };

  // That of the innermost Scope, or else the ordinary one.
  static BlockSource& Current();

  virtual ~BlockSource() = default;

  // May throw std::bad_alloc.
  virtual Block Take(size_t bytes);

  // Whether another process is reading its blocks, so that an event is best copied to one.
  virtual bool is_shared() const { return false; }
  // Whether `address` is in a block that another process could read.
  virtual bool Holds(const void* /*address*/) const { return false; }

 private:
  static inline thread_local BlockSource* current_ = nullptr;
};

}  // namespace dquob

#endif  // DQUOB_BASE_BLOCK_SOURCE_H_
