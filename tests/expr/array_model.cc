#include "tests/expr/array_model.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <functional>
#include <numeric>
#include <optional>
#include <type_traits>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "dquob/record_builder.h"
#include "dquob/schema.h"

namespace dquob::array_model {
namespace {

using absl::StrCat;
using Maybe = std::optional<Number>;
__extension__ using Integer = __int128;

constexpr size_t kFieldLength = 2600;
constexpr Number kNan = std::numeric_limits<Number>::quiet_NaN();

bool IsReal(Sort sort) { return sort >= Sort::kFloat; }

size_t Count(const Shape& shape) {
  return std::accumulate(shape.begin(), shape.end(), size_t{1}, std::multiplies<>());
}

Maybe Fit(Number n, Sort sort) {
  const Number low = sort == Sort::kUnsigned ? 0 : -0x1p63L;
  return n >= low && n < low + 0x1p64L ? Maybe(n + 0) : std::nullopt;
}

Number Rounded(Number x, Sort sort) {
  return sort == Sort::kFloat ? Number{static_cast<float>(x)} : Number{static_cast<double>(x)};
}

Formula Each(std::string sql, Sort sort, const Formula& a, const Formula& b,
             const std::function<Maybe(Number, Number)>& apply) {
  Formula result{std::move(sql), sort, a.shape.empty() ? b.shape : a.shape, {}, a.null || b.null};
  for (size_t i = 0; i < Count(result.shape) && !result.null; ++i) {
    const Maybe value = apply(a.values[a.shape.empty() ? 0 : i], b.values[b.shape.empty() ? 0 : i]);
    result.null = !value;
    result.values.push_back(value.value_or(0));
  }
  return result;
}

template <typename T>
Number OfReals(char op, T x, T y) {
  if (op == '+') return x + y;
  if (op == '-') return x - y;
  if (op == '*') return x * y;
  return op == '/' ? x / y : std::fmod(x, y);
}

Maybe OfIntegers(char op, Number x, Number y, Sort sort) {
  if (op == '+') return Fit(x + y, sort);
  if (op == '-') return Fit(x - y, sort);
  if (op == '*') return Fit(x * y, sort);
  if (y == 0) return std::nullopt;
  if (op == '/') return static_cast<double>(x) / static_cast<double>(y);
  const auto n = static_cast<Integer>(x);
  const auto d = static_cast<Integer>(y);
  return Fit(static_cast<Number>(op == '%' ? n % d : n / d), sort);
}

Sort IntegerSort(char op, const Formula& a, const Formula& b) {
  bool is_unsigned = std::max(a.sort, b.sort) == Sort::kUnsigned && a.sort != Sort::kSigned &&
                     b.sort != Sort::kSigned;
  if (op == '-') is_unsigned = is_unsigned && a.sort == Sort::kUnsigned && b.shape.empty();
  if (op == '%') is_unsigned = a.sort == Sort::kUnsigned;
  return is_unsigned ? Sort::kUnsigned : Sort::kSigned;
}

// 'q' stands for the quotient, `//`.
Formula Arithmetic(char op, const Formula& a, const Formula& b) {
  const std::string sql =
      StrCat("(", a.sql, " ", op == 'q' ? "//" : std::string(1, op), " ", b.sql, ")");
  const Sort sort = std::max(a.sort, b.sort);
  if (!IsReal(sort)) {
    const Sort result = op == '/' ? Sort::kDouble : IntegerSort(op, a, b);
    return Each(sql, result, a, b,
                [&](Number x, Number y) { return OfIntegers(op, x, y, result); });
  }
  if (op == 'q') op = '/';
  return Each(sql, sort, a, b, [&](Number x, Number y) {
    return sort == Sort::kFloat ? OfReals(op, static_cast<float>(x), static_cast<float>(y))
                                : OfReals(op, static_cast<double>(x), static_cast<double>(y));
  });
}

Formula Unary(size_t which, const Formula& a) {
  const auto each = [&](std::string sql, Sort sort, const std::function<Maybe(Number)>& apply) {
    return Each(std::move(sql), sort, a, a, [&](Number x, Number /*same*/) { return apply(x); });
  };
  const bool real = IsReal(a.sort);
  const Sort as_real = real ? a.sort : Sort::kDouble;
  switch (which) {
    case 0:
      return each(StrCat("(-", a.sql, ")"), real ? a.sort : Sort::kSigned,
                  [&](Number x) { return real ? -x : Fit(-x, Sort::kSigned); });
    case 1:
      return each(StrCat("abs(", a.sql, ")"), std::max(a.sort, Sort::kSigned),
                  [&](Number x) { return real ? std::fabs(x) : Fit(std::fabs(x), a.sort); });
    case 2:
      return each(StrCat("sqrt(", a.sql, ")"), as_real,
                  [&](Number x) { return Rounded(std::sqrt(static_cast<double>(x)), as_real); });
    case 3:
      return each(StrCat("nullif(", a.sql, ", 3)"), as_real,
                  [&](Number x) { return x == 3 ? kNan : Rounded(x, as_real); });
    case 4:
      return each(StrCat("CAST(", a.sql, " AS FLOAT)"), Sort::kFloat,
                  [&](Number x) { return Rounded(x, Sort::kFloat); });
    default:
      return each(StrCat("CAST(", a.sql, " AS BIGINT)"), Sort::kSigned,
                  [&](Number x) { return Fit(std::nearbyint(x), Sort::kSigned); });
  }
}

Formula Compare(size_t which, const Formula& a, const Formula& b) {
  constexpr std::array kSymbols = {" = ", " <> ", " < ", " <= ", " > ", " >= "};
  return Each(StrCat("(", a.sql, kSymbols[which], b.sql, ")"), Sort::kBool, a, b,
              [&](Number x, Number y) {
                const std::array holds = {x == y, x != y, (x < y), x <= y, (x > y), x >= y};
                return holds[which] ? 1.0L : 0.0L;
              });
}

// The order of the additions is the one that docs/arrays.md gives.
double SumOfReals(const std::vector<Number>& values) {
  std::array<double, 16> parts{};
  for (size_t i = 0; i < values.size(); ++i) {
    if (!std::isnan(values[i])) parts[i % parts.size()] += static_cast<double>(values[i]);
  }
  for (size_t half = parts.size() / 2; half > 0; half /= 2) {
    for (size_t i = 0; i < half; ++i) parts[i] += parts[i + half];
  }
  return parts[0];
}

Formula Reduce(size_t which, const Formula& a) {
  constexpr std::array kNames = {"count", "sum", "min", "max", "mean"};
  Formula result{StrCat("array_", kNames[which], "(", a.sql, ")"), a.sort, {}, {}, true};
  if (a.null) return result;
  std::vector<Number> numbers = a.values;
  std::erase_if(numbers, [](Number x) { return std::isnan(x); });
  Integer whole = 0;
  for (const Number x : numbers) whole += IsReal(a.sort) ? 0 : static_cast<Integer>(x);
  const double real = IsReal(a.sort) ? SumOfReals(a.values) : static_cast<double>(whole);
  Maybe value;
  if (which == 0) value = static_cast<Number>(numbers.size());
  if (which == 1) value = IsReal(a.sort) ? real : Fit(static_cast<Number>(whole), a.sort);
  if (!numbers.empty()) {
    if (which == 2) value = std::ranges::min(numbers) + 0;
    if (which == 3) value = std::ranges::max(numbers) + 0;
    if (which == 4) value = real / static_cast<double>(numbers.size());
  }
  if (which == 0) result.sort = Sort::kSigned;
  if (which == 1) result.sort = IsReal(a.sort) ? Sort::kDouble : std::max(a.sort, Sort::kSigned);
  if (which == 4) result.sort = Sort::kDouble;
  result.null = !value;
  result.values = {value.value_or(0)};
  return result;
}

// Keeps the given `positions` along `axis`.
void Take(Formula& array, size_t axis, const std::vector<size_t>& positions) {
  const size_t outer = Count(Shape(array.shape.begin(), array.shape.begin() + axis));
  const size_t inner = Count(Shape(array.shape.begin() + axis + 1, array.shape.end()));
  std::vector<Number> values;
  for (size_t i = 0; i < outer && !array.null; ++i) {
    for (const size_t j : positions) {
      for (size_t k = 0; k < inner; ++k) {
        values.push_back(array.values[(i * array.shape[axis] + j) * inner + k]);
      }
    }
  }
  array.values = std::move(values);
  array.shape[axis] = positions.size();
}

using Bound = std::optional<int64_t>;

std::vector<size_t> Slice(int64_t length, Bound start, Bound stop, int64_t step) {
  if (start && *start < 0) *start += length;
  if (stop && *stop < 0) *stop += length;
  std::vector<size_t> positions;
  if (step > 0) {
    for (int64_t i = std::max<int64_t>(start.value_or(0), 0);
         i < std::min(stop.value_or(length), length); i += step) {
      positions.push_back(i);
    }
  } else {
    for (int64_t i = std::min(start.value_or(length), length - 1);
         i > std::max<int64_t>(stop.value_or(-1), -1); i += step) {
      positions.push_back(i);
    }
  }
  return positions;
}

}  // namespace

template <typename T>
std::vector<T> Generator::AddField(const std::string& name, Sort sort, bool edges) {
  using Limits = std::numeric_limits<T>;
  std::vector<T> special = {Limits::max(), Limits::lowest(), Limits::min(), 0,
                            static_cast<T>(Limits::max() - 1)};
  if constexpr (std::is_floating_point_v<T>) {
    special.insert(special.end(), {Limits::infinity(), -Limits::infinity(), Limits::quiet_NaN(),
                                   T{-0.0}, Limits::denorm_min(), T{0x1p63}});
  }
  std::vector<T> elements(kFieldLength);
  for (T& element : elements) {
    const int64_t small = Between(1, 40) * (Limits::is_signed && Below(2) == 0 ? -1 : 1);
    element = static_cast<T>(small);
    if constexpr (std::is_floating_point_v<T>) element /= Below(2) == 0 ? 10 : 1;
    if (edges && Below(12) == 0) element = special[Below(special.size())];
  }
  fields_.push_back({name, sort, {kFieldLength}, {elements.begin(), elements.end()}});
  return elements;
}

Generator::Generator(uint32_t seed) : random_(seed) {
  static const Schema* const schema = new Schema(
      Schema::FromText("table T { i8: [byte]; u8: [ubyte]; i16: [short]; u16: [ushort]; i32: [int];"
                       "u32: [uint]; i64: [long]; u64: [ulong]; f32: [float]; f64: [double];"
                       "raw: [ubyte]; } root_type T;")
          .value());
  const auto edges = [&] { return Below(2) == 0; };
  RecordBuilder builder(*schema);
  builder.Set("i8", AddField<int8_t>("i8", Sort::kSigned, edges()));
  builder.Set("u8", AddField<uint8_t>("u8", Sort::kNarrowUnsigned, edges()));
  builder.Set("i16", AddField<int16_t>("i16", Sort::kSigned, edges()));
  builder.Set("u16", AddField<uint16_t>("u16", Sort::kNarrowUnsigned, edges()));
  builder.Set("i32", AddField<int32_t>("i32", Sort::kSigned, edges()));
  builder.Set("u32", AddField<uint32_t>("u32", Sort::kNarrowUnsigned, edges()));
  builder.Set("i64", AddField<int64_t>("i64", Sort::kSigned, edges()));
  builder.Set("u64", AddField<uint64_t>("u64", Sort::kUnsigned, edges()));
  builder.Set("f32", AddField<float>("f32", Sort::kFloat, edges()));
  builder.Set("f64", AddField<double>("f64", Sort::kDouble, edges()));
  const std::vector<float> hidden = AddField<float>("view(raw[1:], 'float32')", Sort::kFloat, true);
  std::vector<uint8_t> raw(1 + hidden.size() * sizeof(float));
  std::memcpy(raw.data() + 1, hidden.data(), raw.size() - 1);
  record_ = builder.Set("raw", raw).Finish().value();
}

Formula Generator::Leaf(const Shape& shape) {
  const Formula& field = fields_[Below(fields_.size())];
  const size_t count = Count(shape);
  const size_t step = count * 2 < kFieldLength && Below(3) == 0 ? 2 : 1;
  const size_t start = Below(kFieldLength - count * step + 1);
  Formula leaf{StrCat(field.sql, "[", start, ":", start + count * step, ":", step, "]"), field.sort,
               shape};
  for (size_t i = 0; i < count; ++i) leaf.values.push_back(field.values[start + i * step]);
  if (shape.size() > 1)
    leaf.sql = StrCat("reshape(", leaf.sql, ", ", absl::StrJoin(shape, ", "), ")");
  if (Below(4) == 0) {
    const size_t axis = Below(shape.size());
    leaf.sql += "[";
    for (size_t i = 0; i < axis; ++i) leaf.sql += ":, ";
    leaf.sql += "::-1]";
    Take(leaf, axis, Slice(static_cast<int64_t>(shape[axis]), {}, {}, -1));
  }
  return leaf;
}

Formula Generator::Operand(const Formula& other, int depth) {
  if (Below(2) == 0) return Numbers(other.shape, depth);
  const std::vector<Formula> literals = {
      {"3", Sort::kNarrowUnsigned, {}, {3}},
      {"0", Sort::kNarrowUnsigned, {}, {0}},
      {"-1", Sort::kSigned, {}, {-1}},
      {"4294967295", Sort::kNarrowUnsigned, {}, {4294967295}},
      {"9223372036854775807", Sort::kNarrowUnsigned, {}, {0x1p63L - 1}},
      {"0.1", Sort::kDouble, {}, {0.1}},
      {"-2.5", Sort::kDouble, {}, {-2.5}},
  };
  Formula literal = literals[Below(literals.size())];
  if (other.sort == Sort::kFloat) {
    literal.sort = Sort::kFloat;
    literal.values[0] = Rounded(literal.values[0], Sort::kFloat);
  }
  return literal;
}

Formula Generator::Numbers(const Shape& shape, int depth) {
  if (depth == 0 || Below(4) == 0) return Leaf(shape);
  const Formula a = Numbers(shape, depth - 1);
  if (Below(3) == 0) return Unary(Below(6), a);
  const Formula b = Operand(a, depth - 1);
  const char op = "+-*/%q"[Below(6)];
  return Below(3) == 0 ? Arithmetic(op, b, a) : Arithmetic(op, a, b);
}

Formula Generator::Mask(const Shape& shape, int depth) {
  if (depth == 0 || Below(2) == 0) {
    const Formula a = Numbers(shape, depth);
    const Formula b = Operand(a, 0);
    const size_t which = Below(6);
    return Below(3) == 0 ? Compare(which, b, a) : Compare(which, a, b);
  }
  const Formula a = Mask(shape, depth - 1);
  if (Below(3) == 0) {
    return Each(StrCat("(NOT ", a.sql, ")"), Sort::kBool, a, a,
                [](Number x, Number /*same*/) { return 1 - x; });
  }
  const Formula b = Mask(shape, depth - 1);
  const bool both = Below(2) == 0;
  return Each(StrCat("(", a.sql, both ? " AND " : " OR ", b.sql, ")"), Sort::kBool, a, b,
              [&](Number x, Number y) { return both ? std::min(x, y) : std::max(x, y); });
}

Formula Generator::Subscripted(const Formula& base) {
  Formula result = base;
  std::vector<std::string> items;
  size_t axis = 0;
  for (size_t left = 1 + Below(base.shape.size()); left > 0; --left) {
    const auto length = static_cast<int64_t>(result.shape[axis]);
    if (length > 0 && Below(4) == 0) {
      const int64_t index = Between(-length, length - 1);
      items.push_back(StrCat(index));
      Take(result, axis, {static_cast<size_t>((index + length) % length)});
      result.shape.erase(result.shape.begin() + static_cast<ptrdiff_t>(axis));
      continue;
    }
    const auto bound = [&] { return Below(2) == 0 ? Bound() : Between(-length - 2, length + 2); };
    const auto text = [](Bound given) { return given ? StrCat(*given) : ""; };
    const Bound start = bound();
    const Bound stop = bound();
    const int64_t step = std::array{1, 1, 1, -1, 2, -3, 7}[Below(7)];
    items.push_back(StrCat(text(start), ":", text(stop), ":", step));
    Take(result, axis++, Slice(length, start, stop, step));
  }
  result.sql += StrCat("[", absl::StrJoin(items, ", "), "]");
  return result;
}

Formula Generator::Masked(const Formula& base) {
  const auto first = static_cast<ptrdiff_t>(Below(base.shape.size()));
  const auto end = first + 1 + static_cast<ptrdiff_t>(Below(base.shape.size() - first));
  const Formula mask = Mask(Shape(base.shape.begin() + first, base.shape.begin() + end), 1);
  Formula result = base;
  result.sql += "[";
  for (ptrdiff_t i = 0; i < first; ++i) result.sql += ":, ";
  result.sql += mask.sql + "]";
  result.null |= mask.null;
  result.shape.erase(result.shape.begin() + first + 1, result.shape.begin() + end);
  result.shape[first] = Count(mask.shape);
  std::vector<size_t> positions;
  for (size_t i = 0; i < mask.values.size(); ++i) {
    if (mask.values[i] != 0) positions.push_back(i);
  }
  Take(result, first, positions);
  return result;
}

Formula Generator::Any() {
  Shape shape(1 + Below(3));
  for (size_t& length : shape) length = Below(shape.size() == 1 ? 150 : 12);
  // Now and then, longer than any block in which a kernel might work.
  if (Below(12) == 0) shape = Below(2) == 0 ? Shape{2048 + Below(40)} : Shape{2, 1100};
  Formula result = Below(4) == 0 ? Mask(shape, 2) : Numbers(shape, 2);
  for (size_t left = Below(3); left > 0 && !result.shape.empty(); --left) {
    result = Below(3) == 0 ? Masked(result) : Subscripted(result);
  }
  if (result.shape.empty()) return result;
  if (result.sort != Sort::kBool && Below(4) == 0) result = Unary(Below(6), result);
  return Below(3) == 0 ? Reduce(Below(5), result) : result;
}

}  // namespace dquob::array_model
