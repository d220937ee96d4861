// Arrays of any type and layout for tests, each with its SQL and its elements. Nothing here uses
// the array code under test.
#ifndef DQUOB_TESTS_EXPR_TENSOR_H_
#define DQUOB_TESTS_EXPR_TENSOR_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <random>
#include <string>
#include <vector>

#include "dquob/record.h"
#include "schemas/model.h"

namespace dquob::tensor {

using Number = long double;
using Index = std::vector<size_t>;  // A position or a shape.

struct Tensor {
  // An axis of length 1 repeats, and leading positions that it has no axis for are ignored.
  Number At(const Index& position) const;

  std::string sql;
  BaseType type = BaseType::kNone;
  Index shape;
  std::vector<Number> values;  // In row-major order.
};

// Every position of `shape`, in row-major order.
std::vector<Index> Positions(const Index& shape);
// The tensor that has `element` at each position.
Tensor Tabulate(std::string sql, const Index& shape,
                const std::function<Number(const Index&)>& element);
// "[2, 3]"
std::string ListOf(const Index& numbers);

// Makes tensors that are views of one vector of bytes.
class Maker {
 public:
  enum class Values : uint8_t {
    kExact,    // Reals add up exactly in any order, and some are NaN. No integer has over 40 bits.
    kRounded,  // Reals have every bit.
  };

  explicit Maker(uint32_t seed, Values values = Values::kExact) : random_(seed), values_(values) {}

  size_t Below(size_t n) { return random_() % n; }
  BaseType AnyNumber();
  BaseType AnyInteger();
  // From 1 to 4 axes. Some are empty, and some are longer than a block of the kernels.
  Index AnyShape();

  // It may be strided, reversed, transposed and misaligned.
  Tensor Make(BaseType type, const Index& shape);
  // The record in which the tensors so far can be computed.
  Record Finish() const;

 private:
  Number Append(BaseType type, size_t nan_one_in);

  std::mt19937_64 random_;
  Values values_;
  std::vector<uint8_t> bytes_;
};

}  // namespace dquob::tensor

#endif  // DQUOB_TESTS_EXPR_TENSOR_H_
