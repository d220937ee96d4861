#ifndef DQUOB_QUERY_EXPR_ARRAY_ARENA_H_
#define DQUOB_QUERY_EXPR_ARRAY_ARENA_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

namespace dquob::expr {

// The memory of the arrays that one evaluation computes. Once it has grown to fit, the evaluations
// that follow allocate nothing.
class Arena {
 public:
  // Each piece is aligned to this.
  static constexpr size_t kAlignment = 64;
  // Each piece is followed by this many bytes that may be overwritten, so that a kernel can end
  // with a whole vector.
  static constexpr size_t kSlack = 128;

  // What a piece of `bytes` adds to used().
  static constexpr size_t Footprint(size_t bytes) {
    return (bytes + kSlack + kAlignment - 1) / kAlignment * kAlignment;
  }

  // Uninitialised, and valid until Reset.
  uint8_t* Allocate(size_t bytes);
  // Offers a piece of `bytes` to Reuse.
  void Release(const uint8_t* piece, size_t bytes);
  // A released piece of the same footprint, or null. It adds nothing to used().
  uint8_t* Reuse(size_t bytes);
  void Reset();

  size_t used() const { return used_; }
  size_t capacity() const { return capacity_; }

 private:
  using Memory = std::unique_ptr<uint8_t[]>;

  struct Piece {
    uint8_t* at;
    size_t footprint;
  };

  Memory main_;
  size_t capacity_ = 0;
  std::vector<Memory> overflow_;  // Pieces that did not fit `main_`.
  std::vector<Piece> released_;
  size_t used_ = 0;
  int lean_evaluations_ = 0;  // How many in a row have used little of `main_`.
};

}  // namespace dquob::expr

#endif  // DQUOB_QUERY_EXPR_ARRAY_ARENA_H_
