#ifndef DQUOB_QUERY_ADAPT_HISTOGRAM_H_
#define DQUOB_QUERY_ADAPT_HISTOGRAM_H_

#include <cstddef>
#include <vector>

namespace dquob {

// An equi-depth histogram: its buckets hold about as many values each, so they are narrow where the
// values are dense. A value as common as a bucket is deep always ends one, and is counted exactly.
class Histogram {
 public:
  static constexpr size_t kBuckets = 16;

  Histogram() = default;
  // NaN stands for a missing value, which counts in the whole but lies in no bucket.
  explicit Histogram(std::vector<double> values);

  // Shares of the whole, which take the values within a bucket to be evenly spread.
  double Below(double x) const;
  double At(double x) const;
  double Present() const;

  bool empty() const { return buckets_.empty(); }
  // The least end of a bucket with `share` of the present values at or below it. Not if empty.
  double Quantile(double share) const;

 private:
  // The values above the last bucket's `high`, up to its own. The first holds only the least value.
  struct Bucket {
    double high = 0;
    double before = 0;    // The share in earlier buckets.
    double inside = 0;    // The share below `high`.
    double at_high = 0;   // The share equal to it.
    size_t distinct = 0;  // Different values below it.
  };

  std::vector<Bucket> buckets_;
};

}  // namespace dquob

#endif  // DQUOB_QUERY_ADAPT_HISTOGRAM_H_
