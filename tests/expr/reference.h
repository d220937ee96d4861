// Random typed expressions, each with its SQL and a naive way to compute it. Nothing here uses the
// code under test.
#ifndef DQUOB_TESTS_EXPR_REFERENCE_H_
#define DQUOB_TESTS_EXPR_REFERENCE_H_

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <random>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "dquob/record.h"
#include "dquob/schema.h"

namespace dquob::reference {

__extension__ using Integer = __int128;

// A float is held as a double.
using Datum = std::variant<std::monostate, bool, Integer, double, std::string>;
std::string Show(const Datum& datum);

// The value of each path.
using Values = std::map<std::string, Datum>;

enum class Sort : uint8_t { kBool, kSigned, kUnsigned, kFloat, kDouble, kText };

// A function whose copies share it, so that copying a formula does not copy its whole tree.
class Compute {
 public:
  template <typename Function>
  // NOLINTNEXTLINE(google-explicit-constructor): it stands for the function.
  Compute(Function function) : function_(std::make_shared<Shared>(std::move(function))) {}
  Datum operator()(const Values& values) const { return (*function_)(values); }

 private:
  using Shared = const std::function<Datum(const Values&)>;
  std::shared_ptr<Shared> function_;
};

struct Formula {
  std::string sql;
  Sort sort = Sort::kBool;
  Compute compute;
  bool literal = false;
  bool never_negative = false;  // By its declared type, or as a literal.
};

struct Sample {
  Record record;
  Values values;
};

class Generator {
 public:
  explicit Generator(uint32_t seed) : random_(seed) {}

  static const Schema& schema();
  // A record of edge values, in which any field may be absent.
  Sample MakeSample();

  Formula Condition(int depth);
  // Only tests of root scalars against constants.
  Formula FieldCondition(int depth);
  Formula Number(int depth);
  Formula Text(int depth);

 private:
  size_t Below(size_t n) { return random_() % n; }
  template <typename T>
  T Pick(const std::vector<T>& choices) {
    return choices[Below(choices.size())];
  }

  Integer EdgeInteger(Integer low, Integer high);
  double EdgeReal(bool finite);
  Formula NumberField(bool in_root);
  Formula NumberLiteral();
  Formula Test(const Formula& value, const std::function<Formula()>& other);
  Formula Logic(const std::function<Formula()>& term);

  std::mt19937 random_;
};

}  // namespace dquob::reference

#endif  // DQUOB_TESTS_EXPR_REFERENCE_H_
