// Random array expressions, each with its SQL and its value by plain loops. Nothing here uses the
// code under test.
#ifndef DQUOB_TESTS_EXPR_ARRAY_MODEL_H_
#define DQUOB_TESTS_EXPR_ARRAY_MODEL_H_

#include <cstddef>
#include <cstdint>
#include <limits>
#include <random>
#include <string>
#include <vector>

#include "dquob/record.h"

namespace dquob::array_model {

// Holds every 64-bit integer and every double exactly.
using Number = long double;
static_assert(std::numeric_limits<Number>::digits >= 64);

enum class Sort : uint8_t { kBool, kNarrowUnsigned, kSigned, kUnsigned, kFloat, kDouble };
using Shape = std::vector<size_t>;

// An array, or with no dimensions a scalar.
struct Formula {
  std::string sql;
  Sort sort = Sort::kBool;
  Shape shape;
  std::vector<Number> values;  // In row-major order.
  bool null = false;
};

class Generator {
 public:
  // Makes a record with one vector of each scalar type, some of them full of edge values.
  explicit Generator(uint32_t seed);

  const Record& record() const { return record_; }

  // An array of any shape, or a reduction of one.
  Formula Any();

 private:
  size_t Below(size_t n) { return random_() % n; }
  int64_t Between(int64_t low, int64_t high) {
    return low + static_cast<int64_t>(Below(static_cast<size_t>(high - low + 1)));
  }

  template <typename T>
  std::vector<T> AddField(const std::string& name, Sort sort, bool edges);

  Formula Leaf(const Shape& shape);
  Formula Numbers(const Shape& shape, int depth);
  Formula Mask(const Shape& shape, int depth);
  // An array of `shape`, or a literal that is read as it would be beside `other`.
  Formula Operand(const Formula& other, int depth);
  Formula Subscripted(const Formula& base);
  Formula Masked(const Formula& base);

  std::mt19937_64 random_;
  std::vector<Formula> fields_;
  Record record_;
};

}  // namespace dquob::array_model

#endif  // DQUOB_TESTS_EXPR_ARRAY_MODEL_H_
