#include "query/adapt/histogram.h"

#include <algorithm>
#include <cmath>

namespace dquob {

Histogram::Histogram(std::vector<double> values) {
  const auto whole = static_cast<double>(values.size());
  const auto share = [whole](size_t count) { return static_cast<double>(count) / whole; };
  std::erase_if(values, [](double x) { return std::isnan(x); });
  std::ranges::sort(values);

  const size_t depth = (values.size() + kBuckets - 1) / kBuckets;
  size_t start = 0;
  size_t distinct = 0;
  for (size_t run = 0, end = 0; run < values.size(); run = end) {
    while (end < values.size() && values[end] == values[run]) ++end;
    if (run > 0 && end - start < depth && end < values.size()) {
      ++distinct;
      continue;
    }
    buckets_.push_back({.high = values[run],
                        .before = share(start),
                        .inside = share(run - start),
                        .at_high = share(end - run),
                        .distinct = distinct});
    start = end;
    distinct = 0;
  }
}

double Histogram::Below(double x) const {
  const auto bucket = std::ranges::lower_bound(buckets_, x, {}, &Bucket::high);
  if (bucket == buckets_.begin()) return 0;
  if (bucket == buckets_.end()) return Present();
  if (x == bucket->high) return bucket->before + bucket->inside;
  const double low = (bucket - 1)->high;
  const double along = (x - low) / (bucket->high - low);
  // An infinite end leaves nothing to interpolate between.
  return bucket->before + (bucket->inside - At(x)) * (std::isfinite(along) ? along : 0.5);
}

double Histogram::At(double x) const {
  const auto bucket = std::ranges::lower_bound(buckets_, x, {}, &Bucket::high);
  if (bucket == buckets_.end()) return 0;
  if (x == bucket->high) return bucket->at_high;
  return bucket->distinct == 0 ? 0 : bucket->inside / static_cast<double>(bucket->distinct);
}

double Histogram::Present() const {
  return empty() ? 0 : buckets_.back().before + buckets_.back().inside + buckets_.back().at_high;
}

double Histogram::Quantile(double share) const {
  const double wanted = share * Present();
  for (const Bucket& bucket : buckets_) {
    if (bucket.before + bucket.inside + bucket.at_high >= wanted) return bucket.high;
  }
  return buckets_.back().high;
}

}  // namespace dquob
