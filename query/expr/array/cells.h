#ifndef DQUOB_QUERY_EXPR_ARRAY_CELLS_H_
#define DQUOB_QUERY_EXPR_ARRAY_CELLS_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "query/expr/array/array.h"
#include "query/expr/numbers.h"
#include "query/expr/type.h"

namespace dquob::expr {

enum class Fold : uint8_t { kSum, kMean, kMin, kMax, kCount };

// The type of what `fold` makes of scalars of type `element`.
ValueType FoldedType(Fold fold, const ValueType& element);

// A running sum, mean, least, greatest or count for each place of a row. It skips NaN and NaT,
// adds reals as doubles in the order of the rows, and adds integers exactly.
class Cells {
 public:
  Cells(Fold fold, const ValueType& element);

  // Forgets the rows. It reuses its memory.
  void Reset(size_t width);
  // Takes a row of that many elements.
  void Add(const Stretch& row);
  void Add(const Array& row);
  // `later` has the same width.
  void Merge(const Cells& later);

  // Writes a value of FoldedType for each `group` places, and one for any that are left over.
  // False if one does not fit, or is the least or greatest of no integers.
  bool Finish(size_t group, uint8_t* out) const;

  size_t ExtraBytes() const;

 private:
  // What `partial_` holds for each place.
  enum class Partial : uint8_t { kNothing, kExtreme, kDouble, kInt32, kInt64 };

  template <typename T>
  T* partial() {
    return reinterpret_cast<T*>(partial_.data());
  }
  template <typename T>
  const T* partial() const {
    return reinterpret_cast<const T*>(partial_.data());
  }

  void Take(size_t first, const Stretch& stretch);
  void TakeAdjacent(size_t first, const uint8_t* data, size_t count);
  void TakeExtremes(size_t first, const uint8_t* data, size_t count);
  void NoteMissing(size_t place);
  void EndRow();
  Wide IntegerSum(size_t place) const;
  void FinishExtremes(size_t group, uint8_t* out) const;
  Value Total(size_t first, size_t count) const;

  Fold fold_;
  BaseType type_;
  BaseType result_;
  bool holds_times_;
  Partial kind_;
  size_t width_ = 0;
  uint64_t rows_ = 0;
  uint64_t partial_rows_ = 0;  // Those since `partial_` was last moved into `wide_`.
  std::vector<uint64_t> partial_;
  // These two are empty until they are needed.
  std::vector<Wide> wide_;
  std::vector<uint64_t> missing_;
};

}  // namespace dquob::expr

#endif  // DQUOB_QUERY_EXPR_ARRAY_CELLS_H_
