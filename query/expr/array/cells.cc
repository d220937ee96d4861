#include "query/expr/array/cells.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "query/expr/array/blocks.h"
#include "query/expr/array/huge_pages.h"
#include "query/expr/paths.h"
#include "schemas/access.h"
#include "schemas/timestamp.h"

namespace dquob::expr {
namespace {

// How many rows of 16 bits fit a sum of 32, and how many of 32 fit one of 64.
constexpr uint64_t kRowsInInt32 = (uint64_t{1} << 15) - 1;
constexpr uint64_t kRowsInInt64 = (uint64_t{1} << 31) - 1;

}  // namespace

ValueType FoldedType(Fold fold, const ValueType& element) {
  if (fold == Fold::kMin || fold == Fold::kMax) return element;
  if (fold == Fold::kCount) return ValueType::Of(Kind::kInt);
  if (element.kind == Kind::kTimestamp) return ValueType::Of(Kind::kTimestamp);
  if (fold == Fold::kMean || IsFloating(element.kind)) return ValueType::Of(Kind::kDouble);
  if (element.is_days()) return element;
  return ValueType::Of(element.kind == Kind::kUint ? Kind::kUint : Kind::kInt);
}

Cells::Cells(Fold fold, const ValueType& element)
    : fold_(fold),
      type_(element.stored.base),
      result_(FoldedType(fold, element).stored.base),
      holds_times_(element.kind == Kind::kTimestamp),
      kind_(ScalarSize(type_) <= 2 ? Partial::kInt32 : Partial::kInt64) {
  if (ScalarSize(type_) == sizeof(int64_t)) kind_ = Partial::kNothing;
  if (IsReal(type_)) kind_ = Partial::kDouble;
  if (fold == Fold::kMin || fold == Fold::kMax) kind_ = Partial::kExtreme;
}

void Cells::Reset(size_t width) {
  size_t size = kind_ == Partial::kInt32 ? sizeof(int32_t) : sizeof(int64_t);
  if (kind_ == Partial::kExtreme) size = ScalarSize(type_);
  width_ = width;
  rows_ = partial_rows_ = 0;
  const size_t words = kind_ == Partial::kNothing ? 0 : width * size / sizeof(uint64_t) + 1;
  if (words > partial_.capacity()) {
    partial_.reserve(words);
    PreferHugePages(partial_.data(), words * sizeof(uint64_t));
  }
  partial_.assign(words, 0);
  wide_.assign(kind_ == Partial::kNothing ? width : 0, 0);
  missing_.clear();
}

void Cells::Add(const Stretch& row) {
  Take(0, row);
  EndRow();
}

void Cells::Add(const Array& row) {
  Cursor cursor(row);
  for (size_t done = 0; done < width_;) {
    const Stretch stretch = cursor.Take(width_);
    Take(done, stretch);
    done += stretch.count;
  }
  EndRow();
}

void Cells::Take(size_t first, const Stretch& stretch) {
  const size_t size = ScalarSize(type_);
  if (stretch.stride == static_cast<ptrdiff_t>(size) &&
      reinterpret_cast<uintptr_t>(stretch.first) % size == 0) {
    return TakeAdjacent(first, stretch.first, stretch.count);
  }
  alignas(64) uint8_t block[kBlock * sizeof(uint64_t)];
  for (size_t done = 0; done < stretch.count; done += kBlock) {
    const size_t count = std::min(kBlock, stretch.count - done);
    const uint8_t* from = stretch.first + static_cast<ptrdiff_t>(done) * stretch.stride;
    CopyStretch({from, count, stretch.stride}, size, block);
    TakeAdjacent(first + done, block, count);
  }
}

void Cells::TakeAdjacent(size_t first, const uint8_t* data, size_t count) {
  switch (kind_) {
    case Partial::kExtreme:
      return TakeExtremes(first, data, count);
    case Partial::kInt32:
      return AddToIntegers(type_, data, count, partial<int32_t>() + first);
    case Partial::kInt64:
      return AddToIntegers(type_, data, count, partial<int64_t>() + first);
    case Partial::kDouble:
      if (AddToReals(type_, data, count, partial<double>() + first)) return;
      for (size_t i = 0; i < count; ++i) {
        if (std::isnan(LoadReal(type_, data + i * ScalarSize(type_)))) NoteMissing(first + i);
      }
      return;
    case Partial::kNothing:
      for (size_t i = 0; i < count; ++i) {
        const auto value = Load<int64_t>(data + i * sizeof(int64_t));
        if (holds_times_ && value == kNotATime) {
          NoteMissing(first + i);
        } else {
          wide_[first + i] +=
              type_ == BaseType::kUint64 ? Wide{static_cast<uint64_t>(value)} : Wide{value};
        }
      }
  }
}

void Cells::TakeExtremes(size_t first, const uint8_t* data, size_t count) {
  uint8_t* best = partial<uint8_t>() + first * ScalarSize(type_);
  if (rows_ == 0) {
    std::copy_n(data, count * ScalarSize(type_), best);
  } else {
    KeepExtremes(type_, holds_times_, fold_ == Fold::kMax, data, count, best);
  }
}

void Cells::NoteMissing(size_t place) {
  if (missing_.empty()) missing_.resize(width_);
  ++missing_[place];
}

void Cells::EndRow() {
  ++rows_;
  if (kind_ != Partial::kInt32 && kind_ != Partial::kInt64) return;
  if (++partial_rows_ < (kind_ == Partial::kInt32 ? kRowsInInt32 : kRowsInInt64)) return;
  wide_.resize(width_);
  for (size_t i = 0; i < width_; ++i) wide_[i] = IntegerSum(i);
  std::ranges::fill(partial_, 0);
  partial_rows_ = 0;
}

Wide Cells::IntegerSum(size_t place) const {
  Wide sum = wide_.empty() ? 0 : wide_[place];
  if (kind_ == Partial::kInt32) sum += partial<int32_t>()[place];
  if (kind_ == Partial::kInt64) sum += partial<int64_t>()[place];
  return sum;
}

void Cells::Merge(const Cells& later) {
  if (later.rows_ == 0) return;
  const bool fits_int32 = kind_ == Partial::kInt32 && later.wide_.empty() &&
                          partial_rows_ + later.partial_rows_ < kRowsInInt32;
  if (kind_ == Partial::kExtreme) {
    TakeExtremes(0, later.partial<uint8_t>(), width_);
  } else if (kind_ == Partial::kDouble) {
    for (size_t i = 0; i < width_; ++i) partial<double>()[i] += later.partial<double>()[i];
  } else if (fits_int32) {
    for (size_t i = 0; i < width_; ++i) partial<int32_t>()[i] += later.partial<int32_t>()[i];
    partial_rows_ += later.partial_rows_;
  } else {
    wide_.resize(width_);
    for (size_t i = 0; i < width_; ++i) wide_[i] += later.IntegerSum(i);
  }
  if (!later.missing_.empty()) missing_.resize(width_);
  for (size_t i = 0; i < later.missing_.size(); ++i) missing_[i] += later.missing_[i];
  rows_ += later.rows_;
}

bool Cells::Finish(size_t group, uint8_t* out) const {
  if (kind_ == Partial::kExtreme) {
    if (rows_ == 0 && width_ > 0 && !IsReal(type_) && !holds_times_) return false;
    FinishExtremes(group, out);
    return true;
  }
  size_t done = 0;
  if (kind_ == Partial::kInt32 && fold_ != Fold::kCount && rows_ > 0 && wide_.empty() &&
      rows_ * group <= kRowsInInt32) {
    done = width_ / group;
    const double divisor = fold_ == Fold::kMean ? static_cast<double>(rows_ * group) : 0;
    SumGroups(partial<int32_t>(), done, group, divisor, out);
  }
  for (; done * group < width_; ++done) {
    const Value total = Total(done * group, std::min(group, width_ - done * group));
    if (total.null()) return false;
    StoreElement(result_, total, out + done * ScalarSize(result_));
  }
  return true;
}

void Cells::FinishExtremes(size_t group, uint8_t* out) const {
  const size_t size = ScalarSize(type_);
  const size_t groups = (width_ + group - 1) / group;
  if (rows_ == 0) {
    const Value missing = holds_times_ ? Value::Int(kNotATime) : Value::Real(std::nan(""));
    for (size_t i = 0; i < groups; ++i) StoreElement(type_, missing, out + i * size);
    return;
  }
  // The first of each group, then the second, and so on.
  alignas(64) uint8_t block[kBlock * sizeof(uint64_t)];
  for (size_t member = 0; member < std::min(group, width_); ++member) {
    const size_t members = (width_ - member + group - 1) / group;
    for (size_t done = 0; done < members; done += kBlock) {
      const Stretch stretch{partial<uint8_t>() + (member + done * group) * size,
                            std::min(kBlock, members - done), static_cast<ptrdiff_t>(group * size)};
      CopyStretch(stretch, size, member == 0 ? out + done * size : block);
      if (member == 0) continue;
      KeepExtremes(type_, holds_times_, fold_ == Fold::kMax, block, stretch.count,
                   out + done * size);
    }
  }
  // Whether -0.0 or 0.0 came first can depend on how rows were merged, and this makes both 0.0.
  for (size_t i = 0; IsReal(type_) && i < groups; ++i) {
    StoreElement(type_, Value::Real(LoadReal(type_, out + i * size) + 0.0), out + i * size);
  }
}

Value Cells::Total(size_t first, size_t count) const {
  uint64_t known = rows_ * count;
  double real = 0;
  Wide whole = 0;
  for (size_t i = first; i < first + count; ++i) {
    if (!missing_.empty()) known -= missing_[i];
    if (kind_ == Partial::kDouble) {
      real += partial<double>()[i];
    } else {
      whole += IntegerSum(i);
    }
  }
  if (fold_ == Fold::kCount) return Value::Uint(known);
  if (holds_times_)
    return known == 0 ? Value::Int(kNotATime) : FitInt(FloorDivide(whole, Wide{known}));
  if (!IsReal(result_)) return result_ == BaseType::kUint64 ? FitUint(whole) : FitInt(whole);
  if (kind_ != Partial::kDouble) real = static_cast<double>(whole);
  if (fold_ == Fold::kMean) real /= static_cast<double>(known);
  return Value::Real(PlainNan(real));
}

size_t Cells::ExtraBytes() const {
  return (partial_.capacity() + missing_.capacity()) * sizeof(uint64_t) +
         wide_.capacity() * sizeof(Wide);
}

}  // namespace dquob::expr
