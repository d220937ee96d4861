// clang-format off
#include "query/expr/array/simd_targets.h"
// clang-format on

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <memory>
#include <numeric>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "dquob/shape.h"
#include "gtest/gtest.h"
#include "hwy/targets.h"
#include "query/aggregate/calls.h"
#include "query/aggregate/group.h"
#include "query/expr/array/array.h"
#include "query/expr/compiled.h"
#include "query/syntax/parser.h"
#include "tests/expr/rig.h"
#include "tests/expr/tensor.h"
#include "tests/support/status_matchers.h"

namespace dquob::expr {
namespace {

using absl::StrCat;
using tensor::Index;
using tensor::ListOf;
using tensor::Maker;
using tensor::Number;
using tensor::Positions;
using tensor::Tabulate;
using tensor::Tensor;

constexpr uint32_t kSeeds = 80;
const Number kNan = std::nanl("");
// In a model's result, it makes the whole array NULL.
constexpr Number kNoResult = -0x1p100L;

bool IsNear(Number got, Number due) {
  if (std::isnan(due) || std::isnan(got)) return std::isnan(due) && std::isnan(got);
  return got == due || (due != std::trunc(due) && std::fabs(got - due) <= 1e-12 * std::fabs(due));
}

void ExpectElements(const std::vector<Number>& got, const Tensor& due) {
  ASSERT_EQ(got.size(), due.values.size());
  for (size_t i = 0; i < got.size(); ++i) {
    if (!IsNear(got[i], due.values[i])) {
      FAIL() << "element " << i << " is " << got[i] << ", not " << due.values[i];
    }
  }
}

Number NumberOf(const ValueView& value) {
  if (value.kind() == ValueView::Kind::kReal) return value.Get<double>().value();
  if (value.kind() == ValueView::Kind::kBool) return value.Get<bool>().value() ? 1 : 0;
  return value.Get<int64_t>().value();
}

void Expect(const Maker& maker, const Tensor& due) {
  SCOPED_TRACE(due.sql);
  const absl::StatusOr<Record> record = Rig(maker.Finish()).Select(due.sql + " AS x");
  ASSERT_OK(record);
  const ValueView x = (*record)["x"];
  ASSERT_EQ(x.is_null(), std::ranges::count(due.values, kNoResult) > 0);
  if (x.is_null()) return;
  std::vector<Number> got;
  if (due.shape.empty()) {
    got.push_back(NumberOf(x));
  } else {
    ASSERT_EQ(ShapeOf(*record, "x").value(), due.shape);
  }
  for (size_t i = 0; i < x.size(); ++i) got.push_back(NumberOf(x[i]));
  ExpectElements(got, due);
}

// What array_NAME makes of `all`, which are of `type`.
Number Reduced(const std::string& name, BaseType type, const std::vector<Number>& all) {
  std::vector<Number> known = all;
  std::erase_if(known, [](Number x) { return std::isnan(x); });
  const Number sum = std::accumulate(known.begin(), known.end(), Number{0});
  if (name == "sum") return sum;
  if (name == "count") return known.size();
  if (name == "mean") return sum / known.size();
  if (name == "stddev") {
    Number squares = 0;
    for (const Number x : known) squares += std::pow(x - sum / known.size(), 2);
    return std::sqrt(squares / known.size());
  }
  const bool finds = name.starts_with("arg");
  if (known.empty()) return IsReal(type) && !finds ? kNan : kNoResult;
  const Number best = name.ends_with("min") ? std::ranges::min(known) : std::ranges::max(known);
  return finds ? std::ranges::find(all, best) - all.begin() : best;
}

// The elements of the box of `x` that has `start` and `lengths`.
std::vector<Number> Box(const Tensor& x, const Index& start, const Index& lengths) {
  std::vector<Number> box;
  for (Index at : Positions(lengths)) {
    for (size_t i = 0; i < at.size(); ++i) at[i] += start[i];
    box.push_back(x.At(at));
  }
  return box;
}

// A shape that broadcasts to `shape`.
Index Thinned(Maker& maker, Index shape) {
  shape.erase(shape.begin(), shape.begin() + static_cast<ptrdiff_t>(maker.Below(shape.size())));
  for (size_t& length : shape) length = maker.Below(3) == 0 ? 1 : length;
  return shape;
}

class ArrayFunctionProperty : public testing::TestWithParam<int64_t> {
 protected:
  void SetUp() override { hwy::SetSupportedTargetsForTest(GetParam()); }
  void TearDown() override { hwy::SetSupportedTargetsForTest(0); }

  static void ForEachSeed(void (*test)(Maker& maker)) {
    for (uint32_t seed = 1; seed <= kSeeds && !HasFailure(); ++seed) {
      SCOPED_TRACE(StrCat("seed ", seed));
      Maker maker(seed);
      test(maker);
    }
  }
};

TEST_P(ArrayFunctionProperty, ReductionsAlongAxes) {
  ForEachSeed([](Maker& maker) {
    const Tensor x = maker.Make(maker.AnyNumber(), maker.AnyShape());
    const size_t rank = x.shape.size();
    for (const std::string name :
         {"sum", "mean", "min", "max", "count", "stddev", "argmin", "argmax"}) {
      const size_t chosen =
          name.starts_with("arg") ? 1 << maker.Below(rank) : 1 + maker.Below((1 << rank) - 1);
      std::vector<int64_t> axes;
      Index kept;
      Index part = x.shape;
      for (size_t i = 0; i < rank; ++i) {
        if ((chosen >> i & 1) != 0) {
          axes.push_back(static_cast<int64_t>(i - maker.Below(2) * rank));
        } else {
          kept.push_back(std::exchange(part[i], 1));
        }
      }
      std::string axis = absl::StrJoin(axes, ", ");
      if (axes.size() > 1) axis = StrCat("[", axis, "]");
      const std::string sql = StrCat("array_", name, "(", x.sql, ", axis => ", axis, ")");
      Expect(maker, Tabulate(sql, kept, [&](const Index& at) {
               Index start(rank);
               for (size_t i = 0, next = 0; i < rank; ++i) {
                 if ((chosen >> i & 1) == 0) start[i] = at[next++];
               }
               return Reduced(name, x.type, Box(x, start, part));
             }));
    }
    Expect(maker, {.sql = StrCat("array_argmax(", x.sql, ")"),
                   .values = {Reduced("argmax", x.type, x.values)}});
  });
}

TEST_P(ArrayFunctionProperty, Coarsening) {
  ForEachSeed([](Maker& maker) {
    const Tensor x = maker.Make(maker.AnyNumber(), maker.AnyShape());
    for (const std::string name : {"sum", "mean", "min", "max"}) {
      Index sizes;
      Index shape;
      for (const size_t length : x.shape) {
        sizes.push_back(1 + maker.Below(maker.Below(3) == 0 ? length + 2 : 5));
        shape.push_back((length + sizes.back() - 1) / sizes.back());
      }
      const std::string sql = StrCat("coarsen(", x.sql, ", ", ListOf(sizes), ", '", name, "')");
      Expect(maker, Tabulate(sql, shape, [&](Index at) {
               Index lengths = sizes;
               for (size_t i = 0; i < at.size(); ++i) {
                 at[i] *= sizes[i];
                 lengths[i] = std::min(sizes[i], x.shape[i] - at[i]);
               }
               return Reduced(name, x.type, Box(x, at, lengths));
             }));
    }
  });
}

TEST_P(ArrayFunctionProperty, Rearranging) {
  ForEachSeed([](Maker& maker) {
    const Tensor x = maker.Make(maker.AnyNumber(), maker.AnyShape());
    const size_t axis = maker.Below(x.shape.size());
    Index other = x.shape;
    other[axis] = maker.Below(4);
    const Tensor y = maker.Make(IsReal(x.type) ? maker.AnyNumber() : x.type, other);
    Index joined = x.shape;
    joined[axis] += other[axis];
    Expect(maker, Tabulate(StrCat("array_concat(", x.sql, ", ", y.sql, ", axis => ", axis, ")"),
                           joined, [&](Index at) {
                             if (at[axis] < x.shape[axis]) return x.At(at);
                             at[axis] -= x.shape[axis];
                             return y.At(at);
                           }));

    Tensor sums = x;
    sums.sql = StrCat("array_cumsum(", x.sql, ", axis => ", axis, ")");
    size_t flat = 0;
    for (Index at : Positions(x.shape)) {
      Number& sum = sums.values[flat++];
      if (std::isnan(sum)) sum = 0;
      if (at[axis]-- > 0) sum += sums.At(at);
    }
    Expect(maker, sums);

    Index order(x.shape.size());
    std::iota(order.begin(), order.end(), 0);
    for (size_t n = maker.Below(24); n > 0; --n) std::ranges::next_permutation(order);
    Index turned;
    for (const size_t from : order) turned.push_back(x.shape[from]);
    Expect(maker, Tabulate(StrCat("transpose(", x.sql, ", ", ListOf(order), ")"), turned,
                           [&](const Index& at) {
                             Index from = at;
                             for (size_t i = 0; i < at.size(); ++i) from[order[i]] = at[i];
                             return x.At(from);
                           }));

    const std::string type = IsReal(x.type) ? "float64" : "int64";
    Expect(maker,
           {.sql = StrCat("view(bytes(CAST(", x.sql, IsReal(x.type) ? " AS DOUBLE" : " AS BIGINT",
                          ")), lower('", type, "'))"),
            .shape = {x.values.size()},
            .values = x.values});
  });
}

TEST_P(ArrayFunctionProperty, EachSelectionTakesItsOwnAxis) {
  ForEachSeed([](Maker& maker) {
    const Tensor x = maker.Make(maker.AnyNumber(), maker.AnyShape());
    std::vector<std::string> subscripts;
    std::vector<Index> taken;
    Index shape;
    for (const size_t length : x.shape) {
      Index& own = taken.emplace_back();
      if (length > 0 && maker.Below(2) == 0) {
        for (size_t n = 1 + maker.Below(5); n > 0; --n) own.push_back(maker.Below(length));
        subscripts.push_back(ListOf(own));
      } else {
        const Tensor mask = maker.Make(BaseType::kBool, {length});
        for (size_t i = 0; i < length; ++i) {
          if (mask.values[i] != 0) own.push_back(i);
        }
        subscripts.push_back("NOT NOT " + mask.sql);
      }
      shape.push_back(own.size());
    }
    Expect(maker, Tabulate(StrCat("(", x.sql, ")[", absl::StrJoin(subscripts, ", "), "]"), shape,
                           [&](Index at) {
                             for (size_t i = 0; i < at.size(); ++i) at[i] = taken[i][at[i]];
                             return x.At(at);
                           }));
  });
}

// Integers of up to 32 bits, whose chains take lanes of every width.
Tensor IntegerChain(Maker& maker, const Index& shape, int depth) {
  if (depth == 0) {
    constexpr BaseType kTypes[] = {BaseType::kUint8, BaseType::kUint16, BaseType::kUint16,
                                   BaseType::kInt8,  BaseType::kInt16,  BaseType::kUint32};
    return maker.Make(kTypes[maker.Below(std::size(kTypes))], shape);
  }
  const Tensor a = IntegerChain(maker, shape, depth - 1);
  const int64_t written = maker.Below(2) == 0 ? int64_t{1} << maker.Below(17)
                                              : static_cast<int64_t>(maker.Below(300)) - 20;
  const Tensor b =
      maker.Below(2) == 0
          ? Tensor{.sql = StrCat(written), .values = {static_cast<Number>(written)}}
          : IntegerChain(maker, Thinned(maker, shape), static_cast<int>(maker.Below(depth)));
  const auto combine = [&](const std::string& sql, Number (*op)(Number, Number)) {
    return Tabulate(sql, shape, [&](const Index& at) {
      if (a.At(at) == kNoResult || b.At(at) == kNoResult) return kNoResult;
      const Number result = op(a.At(at), b.At(at));
      return result >= -0x1p63L && result < 0x1p63L ? result + 0 : kNoResult;
    });
  };
  const auto infix = [&](const char* op) { return StrCat("(", a.sql, op, b.sql, ")"); };
  switch (maker.Below(9)) {
    case 0:
      return combine(infix(" + "), [](Number x, Number y) { return x + y; });
    case 1:
      return combine(infix(" - "), [](Number x, Number y) { return x - y; });
    case 2:
      return combine(infix(" * "), [](Number x, Number y) { return x * y; });
    case 3:
      if (b.shape.empty() && written != 0) {
        return combine(infix(" // "), [](Number x, Number y) { return std::trunc(x / y); });
      }
      [[fallthrough]];
    case 4:
      return combine("least" + infix(", "), [](Number x, Number y) { return std::min(x, y); });
    case 5:
      return combine(StrCat("if(", a.sql, " > 3, ", a.sql, ", ", b.sql, ")"),
                     [](Number x, Number y) { return x > 3 ? x : y; });
    case 6:
      return combine(StrCat("CAST(greatest(least(", infix(" - "), ", 200), 1) AS UTINYINT)"),
                     [](Number x, Number y) { return std::clamp<Number>(x - y, 1, 200); });
    default:
      return combine(StrCat("greatest(", infix(" - "), ", 0)"),
                     [](Number x, Number y) { return std::max<Number>(x - y, 0); });
  }
}

TEST_P(ArrayFunctionProperty, ChainsOfIntegersBroadcast) {
  ForEachSeed([](Maker& maker) {
    Index shape = maker.AnyShape();
    std::ranges::replace(shape, 0, 1);
    for (int depth = 1; depth <= 3; ++depth) Expect(maker, IntegerChain(maker, shape, depth));
  });
}

TEST_P(ArrayFunctionProperty, ChoicesBroadcast) {
  ForEachSeed([](Maker& maker) {
    const Index shape = maker.AnyShape();
    const Tensor x = maker.Make(BaseType::kDouble, shape);
    const Tensor y = maker.Make(maker.AnyNumber(), Thinned(maker, shape));
    const Tensor mask = maker.Make(BaseType::kBool, Thinned(maker, shape));
    Expect(maker, Tabulate(StrCat("if(", mask.sql, ", ", y.sql, ", ", x.sql, ") * 2 - ", y.sql),
                           shape, [&](const Index& at) {
                             return (mask.At(at) != 0 ? y.At(at) : x.At(at)) * 2 - y.At(at);
                           }));
    Expect(maker, Tabulate(StrCat("coalesce(", x.sql, ", ", y.sql, ", -1)"), shape,
                           [&](const Index& at) -> Number {
                             if (!std::isnan(x.At(at))) return x.At(at);
                             return std::isnan(y.At(at)) ? -1 : y.At(at);
                           }));
  });
}

TEST_P(ArrayFunctionProperty, Histograms) {
  ForEachSeed([](Maker& maker) {
    const Tensor x = maker.Make(maker.AnyNumber(), maker.AnyShape());
    const Tensor weights = maker.Make(maker.AnyNumber(), x.shape);
    const size_t bins = 1 + maker.Below(60);
    const int low = static_cast<int>(maker.Below(30)) - 20;
    const int high = low + 1 + static_cast<int>(maker.Below(40));
    const auto edge = [&](size_t i) -> Number {
      const double at = static_cast<double>(i) * ((high - low) / static_cast<double>(bins)) + low;
      return x.type == BaseType::kFloat ? static_cast<float>(at) : at;
    };
    const auto tally = [&](const std::string& call, const auto& is_in) {
      for (const bool weighs : {false, true}) {
        const std::string sql = StrCat(call, weighs ? ", weights => " + weights.sql : "", ")");
        Expect(maker, Tabulate(sql, {bins}, [&](const Index& bin) {
                 Number total = 0;
                 for (size_t i = 0; i < x.values.size(); ++i) {
                   const Number weight = weighs ? weights.values[i] : 1;
                   if (is_in(x.values[i], bin[0]) && !std::isnan(weight)) total += weight;
                 }
                 return total;
               }));
      }
    };
    tally(StrCat("array_histogram(", x.sql, ", ", low, ", ", high, ", ", bins),
          [&](Number value, size_t bin) {
            return value >= edge(bin) && (bin + 1 == bins ? value <= high : value < edge(bin + 1));
          });
    if (IsReal(x.type)) return;
    tally(StrCat("array_bincount(", x.sql, ", ", bins),
          [](Number value, size_t bin) { return value == bin; });
  });
}

TEST_P(ArrayFunctionProperty, LongitudesGoEastward) {
  ForEachSeed([](Maker& maker) {
    const BaseType type = maker.Below(2) == 0 ? BaseType::kInt16 : BaseType::kFloat;
    const Tensor lon = maker.Make(type, {maker.Below(80)});
    const int west =
        static_cast<int>(maker.Below(60)) - 30 + 360 * static_cast<int>(maker.Below(2));
    const int width = static_cast<int>(maker.Below(360));
    const int east = west + width - 360 * static_cast<int>(maker.Below(2));
    Tensor due{.sql = StrCat("lon_range(", lon.sql, ", ", west, ", ", east, ")")};
    for (int eighths = 0; eighths <= 8 * width; ++eighths) {
      for (size_t i = 0; i < lon.values.size(); ++i) {
        if (std::fmod(lon.values[i] - west - eighths / 8.0L, 360) == 0) due.values.push_back(i);
      }
    }
    due.shape = {due.values.size()};
    Expect(maker, due);
  });
}

// Gives each call's arguments to the aggregate as one row, among groups that are then merged.
void ExpectAggregate(Maker& maker, const std::vector<std::string>& calls, const Tensor& due) {
  SCOPED_TRACE(absl::StrJoin(calls, "\n"));
  const Rig rig(maker.Finish());
  std::optional<aggregate::Layout> layout;
  std::vector<aggregate::Group> groups;
  BaseType type = BaseType::kNone;
  for (const std::string& sql : calls) {
    const Source source{"query", sql};
    const Scope scope = rig.MakeScope(source);
    Binder binder(scope);
    absl::StatusOr<aggregate::Call> call =
        aggregate::BindCall(ParseExpression(source).value(), binder, scope);
    ASSERT_OK(call);
    call->slots = {0};
    type = call->type.stored.element;
    if (!layout) layout.emplace(std::span(&*call, 1));
    while (groups.empty() || maker.Below(3) == 0) groups.emplace_back(*layout);
    Values inputs(call->Inputs());
    groups.back().Add({.inputs = inputs.Evaluate(rig.row()).data()});
  }
  for (size_t i = 1; i < groups.size(); ++i) groups[0].Merge(groups[i]);
  aggregate::Results results{.values = {Value()}};
  groups[0].Finish(results);
  ASSERT_EQ(results.values[0].null(), std::ranges::count(due.values, kNoResult) > 0);
  if (results.values[0].null()) return;
  const Array& array = ArrayOf(results.values[0]);
  ASSERT_TRUE(std::ranges::equal(array.shape(), due.shape, {}, &Axis::length));
  std::vector<Number> got;
  for (Cursor cursor(array); got.size() < array.Count();) {
    const Value value = LoadElement(array, cursor.Next(), type);
    got.push_back(IsReal(type) ? value.real() : static_cast<Number>(value.integer()));
  }
  ExpectElements(got, due);
}

TEST_P(ArrayFunctionProperty, AggregatesOfArraysMerge) {
  ForEachSeed([](Maker& maker) {
    const BaseType type = maker.AnyNumber();
    const Index shape = maker.AnyShape();
    std::vector<Tensor> rows(1 + maker.Below(4));
    for (Tensor& row : rows) row = maker.Make(type, shape);
    for (const std::string name : {"sum", "mean", "min", "max"}) {
      std::vector<std::string> calls;
      for (const Tensor& row : rows) calls.push_back(StrCat(name, "(", row.sql, ")"));
      ExpectAggregate(maker, calls, Tabulate("", shape, [&](const Index& at) {
                        std::vector<Number> cell;
                        for (const Tensor& row : rows) cell.push_back(row.At(at));
                        return Reduced(name, type, cell);
                      }));
    }
  });
}

TEST_P(ArrayFunctionProperty, AssembledBlocksMerge) {
  ForEachSeed([](Maker& maker) {
    const BaseType type = maker.AnyNumber();
    const Index shape = maker.AnyShape();
    Tensor due = Tabulate("", shape, [&](const Index&) { return IsReal(type) ? kNan : kNoResult; });
    std::vector<std::string> calls(1 + maker.Below(5));
    for (std::string& call : calls) {
      Index start(shape.size());
      Index lengths = shape;
      for (size_t i = 0; i < shape.size(); ++i) {
        if (maker.Below(2) == 0) continue;
        start[i] = maker.Below(shape[i] + 1);
        lengths[i] = maker.Below(shape[i] - start[i] + 1);
      }
      const Tensor block = maker.Make(type, lengths);
      call = StrCat("assemble(", block.sql, ", ", ListOf(start), ", ", ListOf(shape), ")");
      for (const Index& at : Positions(lengths)) {
        size_t flat = 0;
        for (size_t i = 0; i < at.size(); ++i) flat = flat * shape[i] + start[i] + at[i];
        due.values[flat] = block.At(at);
      }
    }
    ExpectAggregate(maker, calls, due);
  });
}

// Long enough for the loops that take several parts of an array by turns, and for wide or many
// bins.
TEST_P(ArrayFunctionProperty, LongArrays) {
  Maker maker(1);
  Tensor x = maker.Make(BaseType::kUint16, {70'001});
  // A contiguous copy, which is no part of the chains that read it.
  x.sql = StrCat("array_concat(", x.sql, ")");
  Expect(maker, Tabulate(StrCat("CAST(greatest(", x.sql, " - 100, 0) AS USMALLINT)"), x.shape,
                         [&](const Index& at) { return std::max<Number>(x.At(at) - 100, 0); }));
  ExpectAggregate(maker, {StrCat("sum(", x.sql, ")")}, x);
  ExpectAggregate(maker, std::vector(4, StrCat("max(", x.sql, ")")), x);

  constexpr size_t kCounted = 40'000;
  Tensor counts{StrCat("array_bincount(", x.sql, ", ", kCounted, ")"), {}, {kCounted}};
  counts.values.resize(kCounted);
  for (const Number value : x.values) {
    if (value < kCounted) ++counts.values[static_cast<size_t>(value)];
  }
  Expect(maker, counts);

  for (const size_t bins : {7, 100, 600}) {
    const double low = bins == 7 ? -3.3 : 2;
    constexpr double kHigh = 60'002;
    std::vector<Number> edges;
    for (size_t i = 0; i < bins; ++i) {
      edges.push_back(static_cast<double>(i) * ((kHigh - low) / static_cast<double>(bins)) + low);
    }
    Tensor due{.shape = {bins}, .values = std::vector<Number>(bins)};
    for (const Number value : x.values) {
      if (value < low || value > kHigh) continue;
      ++due.values[std::ranges::upper_bound(edges, value) - edges.begin() - 1];
    }
    for (const std::string& values : {x.sql, StrCat("CAST(", x.sql, " AS UINTEGER)")}) {
      due.sql = StrCat("array_histogram(", values, ", ", low, ", ", kHigh, ", ", bins, ")");
      Expect(maker, due);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(EachTarget, ArrayFunctionProperty,
                         testing::ValuesIn(hwy::SupportedAndGeneratedTargets()),
                         [](const auto& target) { return hwy::TargetName(target.param); });

TEST(ArrayRounding, OwesNothingToTheProcessorOrTheLayout) {
  const std::vector<int64_t> targets = hwy::SupportedAndGeneratedTargets();
  for (uint32_t seed = 1; seed <= kSeeds; ++seed) {
    Maker maker(seed, Maker::Values::kRounded);
    const Tensor x =
        maker.Make(seed % 2 == 0 ? BaseType::kFloat : BaseType::kDouble, maker.AnyShape());
    const Rig rig(maker.Finish());
    const std::string sizes = ListOf(Index(x.shape.size(), 3));
    std::optional<std::string> first;
    for (const int64_t target : targets) {
      // Multiplying by 1 makes a contiguous copy.
      for (const std::string& array : {x.sql, x.sql + " * 1"}) {
        hwy::SetSupportedTargetsForTest(target);
        const absl::StatusOr<Record> record = rig.Select(
            StrCat("array_mean(", array, ", axis => -1), array_sum(", array,
                   ", axis => 0), coarsen(", array, ", ", sizes, "), array_stddev(", array,
                   "), array_histogram(", array, ", -7.3, 6.1, 37, weights => ", array, ")"));
        hwy::SetSupportedTargetsForTest(0);
        ASSERT_OK(record);
        if (!first) first = record->ToJson();
        ASSERT_EQ(record->ToJson(), *first) << x.sql;
      }
    }
  }
}

}  // namespace
}  // namespace dquob::expr
