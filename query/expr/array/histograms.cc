// array_histogram() and array_bincount().
#include <algorithm>
#include <cmath>
#include <cstring>
#include <optional>
#include <string>
#include <utility>

#include "base/status.h"
#include "query/expr/array/blocks.h"
#include "query/expr/array/broadcast.h"
#include "query/expr/array/nodes.h"
#include "query/expr/warnings.h"

namespace dquob::expr {
namespace {

// Counts into the result of a call, whose first argument has the values. A block's bins come as
// uint32, and any from the number of bins up is left out.
class Tally {
 public:
  // Any weights are argument `weights`.
  Tally(const Call& call, size_t weights) : call_(call), weights_(weights) {}

  // False if the result is NULL.
  bool Start(int64_t bins) {
    const Array& values = ArrayOf(call_[0]);
    if (weights_ < call_.size) {
      const Array& weights = ArrayOf(call_[weights_]);
      // Either may be a field that is flat only because it was given no axis.
      const bool is_flat = values.rank == 1 || weights.rank == 1;
      if (is_flat ? weights.Count() != values.Count() : !weights.HasShape(values.shape())) {
        return Refuse(Cat("its values and weights have the shapes ", ShapeText(values), " and ",
                          ShapeText(weights)));
      }
      reader_.emplace(weights, ElementOf(*call_.node->children[weights_]), BaseType::kDouble);
    }
    if (bins < 0 || bins > kMaxLength) return Refuse(Cat("it cannot make ", bins, " bins"));
    bins_ = static_cast<uint32_t>(bins);
    Result(call_) = Array::Flat(nullptr, bins_, sizeof(int64_t));
    out_ = AllocateArray(Result(call_), sizeof(int64_t), *call_.frame);
    if (out_ == nullptr || !call_.frame->Spend(bins_ + 2 * values.Count())) return false;
    std::memset(out_, 0, size_t{bins_} * sizeof(int64_t));
    if (reader_ || bins_ <= kBinsInCache || values.Count() < bins_ / 4) return true;
    low_bytes_ = call_.frame->Allocate(size_t{bins_} + 1, 1);
    if (low_bytes_ != nullptr) std::memset(low_bytes_, 0, size_t{bins_} + 1);
    return low_bytes_ != nullptr;
  }

  void Add(const uint32_t* bins, size_t count) {
    const uint32_t end = bins_;
    // What is left out goes to the arena's slack, which spares a branch.
    auto* counts = reinterpret_cast<uint64_t*>(out_);
    if (uint8_t* const low_bytes = low_bytes_) {
#pragma GCC unroll 4
      for (size_t i = 0; i < count; ++i) {
        const uint32_t bin = std::min(bins[i], end);
        if (++low_bytes[bin] == 0) counts[bin] += 256;
      }
      return;
    }
    if (!reader_) {
#pragma GCC unroll 8
      for (size_t i = 0; i < count; ++i) ++counts[std::min(bins[i], end)];
      return;
    }
    auto* sums = reinterpret_cast<double*>(out_);
    const auto* weights = static_cast<const double*>(reader_->Next(count));
    for (size_t i = 0; i < count; ++i) {
      if (bins[i] < end && !std::isnan(weights[i])) {
        sums[bins[i]] = PlainNan(sums[bins[i]] + weights[i]);
      }
    }
  }

  Value Finish() const {
    if (low_bytes_ != nullptr) {
      AddBytes(low_bytes_, bins_, reinterpret_cast<uint64_t*>(out_));
      call_.frame->Release(low_bytes_, size_t{bins_} + 1);
    }
    ReleaseOperands(call_);
    return Value::At(&Result(call_));
  }

  bool Refuse(const std::string& reason) const {
    Warnings::Add(call_.node->span,
                  [&] { return Cat(call_.node->name, "() gave NULL, since ", reason); });
    return false;
  }

 private:
  static constexpr uint32_t kBinsInCache = 1 << 15;

  const Call& call_;
  const size_t weights_;
  std::optional<BlockReader> reader_;
  uint32_t bins_ = 0;
  uint8_t* out_ = nullptr;
  // With many bins, the last byte of each count is kept apart, where more of them fit the cache.
  uint8_t* low_bytes_ = nullptr;
};

// Calls `visit` with the values of `call` as `lane`, a padded block at a time.
template <typename Visit>
void ForEachBlockOfValues(const Call& call, BaseType lane, Visit visit) {
  const Array& values = ArrayOf(call[0]);
  BlockReader reader(values, ElementOf(*call.node->children[0]), lane);
  for (size_t left = values.Count(); left > 0; left -= std::min(left, kBlock)) {
    const size_t count = std::min(left, kBlock);
    visit(reader.Next(count), count);
  }
}

bool IsRange(double low, double high) { return low <= high && std::isfinite(high - low); }

Value Histogram(const Call& call) {
  Tally tally(call, 4);
  Bins bins{.low = call[1].real(),
            .high = call[2].real(),
            .of_floats = ElementOf(*call.node->children[0]) == BaseType::kFloat};
  if (!IsRange(bins.low, bins.high) || call[3].integer() == 0) {
    tally.Refuse(
        Cat("it cannot make ", call[3].integer(), " bins from ", bins.low, " to ", bins.high));
    return {};
  }
  if (bins.low == bins.high) {
    bins.low -= 0.5;
    bins.high += 0.5;
  }
  if (!tally.Start(call[3].integer())) return {};
  bins.count = static_cast<uint32_t>(call[3].integer());
  const BaseType type = ElementOf(*call.node->children[0]);
  const BaseType lane = type == BaseType::kUint32 ? type
                        : IsInteger(type) && ScalarSize(type) <= sizeof(int32_t)
                            ? BaseType::kInt32
                            : BaseType::kDouble;
  alignas(64) uint32_t found[kBlock];
  ForEachBlockOfValues(call, lane, [&](const void* data, size_t count) {
    FindBins(bins, lane, data, WholeGranules(count), found);
    tally.Add(found, count);
  });
  return tally.Finish();
}

Value CountInBins(const Call& call) {
  Tally tally(call, 2);
  if (!tally.Start(call[1].integer())) return {};
  const BaseType type = ElementOf(*call.node->children[0]);
  if (ScalarSize(type) <= sizeof(uint32_t)) {
    // A negative value then reads as more than the last bin.
    const BaseType lane = type == BaseType::kUint32 ? type : BaseType::kInt32;
    ForEachBlockOfValues(call, lane, [&](const void* data, size_t count) {
      tally.Add(static_cast<const uint32_t*>(data), count);
    });
    return tally.Finish();
  }
  uint32_t found[kBlock];
  ForEachBlockOfValues(call, type, [&](const void* data, size_t count) {
    for (size_t i = 0; i < count; ++i) {
      found[i] = static_cast<uint32_t>(
          std::min<uint64_t>(static_cast<const uint64_t*>(data)[i], kMaxLength));
    }
    tally.Add(found, count);
  });
  return tally.Finish();
}

// `children` lacks the number of bins, and any weights.
Bound BindTally(const Context& context, const ArrayArguments& call, Nodes children, Kernel kernel,
                int64_t least_bins) {
  const std::string who = Cat(call.name, "()");
  DQUOB_ASSIGN_OR_RETURN(NodePtr bins, Expect(context, call.values.back(), Kind::kInt, who));
  if (IsWritten(*bins) &&
      (bins->constant.integer() < least_bins || bins->constant.integer() > kMaxLength)) {
    return context.Error(bins->span, who, " needs from ", least_bins, " to ", kMaxLength, " bins");
  }
  children.push_back(std::move(bins));
  if (call.option) {
    DQUOB_ASSIGN_OR_RETURN(NodePtr weights, ExpectNumbers(context, call.option, "weights"));
    children.push_back(std::move(weights));
  }
  const ValueType type = ArrayType(ValueType::Of(call.option ? Kind::kDouble : Kind::kInt), 1);
  return Make(
      ArrayCall(std::string(call.name), type, kernel, std::move(children), call.span, kScanFacts));
}

}  // namespace

Bound BindHistogram(const Context& context, const ArrayArguments& call) {
  constexpr std::string_view kWho = "array_histogram()";
  DQUOB_ASSIGN_OR_RETURN(NodePtr values, ExpectNumbers(context, call.values[0], kWho));
  DQUOB_ASSIGN_OR_RETURN(NodePtr low, Expect(context, call.values[1], Kind::kDouble, kWho));
  DQUOB_ASSIGN_OR_RETURN(NodePtr high, Expect(context, call.values[2], Kind::kDouble, kWho));
  if (IsWritten(*low) && IsWritten(*high) &&
      !IsRange(low->constant.real(), high->constant.real())) {
    return context.Error(call.span, kWho, " needs finite bounds, with the lower first");
  }
  return BindTally(context, call, {std::move(values), std::move(low), std::move(high)}, Histogram,
                   1);
}

Bound BindBincount(const Context& context, const ArrayArguments& call) {
  DQUOB_ASSIGN_OR_RETURN(NodePtr values,
                         ExpectNumbers(context, call.values[0], "array_bincount()"));
  if (IsReal(ElementOf(*values))) {
    return context.Error(values->span, "array_bincount() needs integers; for reals, use ",
                         "array_histogram()");
  }
  return BindTally(context, call, {std::move(values)}, CountInBins, 0);
}

}  // namespace dquob::expr
