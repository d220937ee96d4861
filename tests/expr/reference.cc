#include "tests/expr/reference.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "absl/strings/str_format.h"
#include "base/status.h"
#include "dquob/record_builder.h"
#include "tests/support/status_matchers.h"

namespace dquob::reference {
namespace {

// Comparisons are made in it, so it must hold every integer and double exactly.
static_assert(std::numeric_limits<long double>::digits >= 64);

constexpr Integer kLongMin = std::numeric_limits<int64_t>::min();
constexpr Integer kLongMax = std::numeric_limits<int64_t>::max();
constexpr Integer kUlongMax = std::numeric_limits<uint64_t>::max();

constexpr std::string_view kSchema = R"(
  struct Pair { a: byte; b: float; }
  table Inner { x: int; }
  table T {
    i8: byte; u8: ubyte = 200; i16: short = null; u16: ushort; i32: int = -12; u32: uint = null;
    i64: long; u64: ulong; f: float = 0.1; g: float = null; d: double; e: double = null;
    yes: bool = true; maybe: bool = null; s: string; pair: Pair; inner: Inner; v: [long];
  })";

struct NumberPath {
  std::string name;
  Sort sort;
  Integer low = 0;
  Integer high = 0;
  Datum absent;
};

// The last two follow an offset.
const std::vector<NumberPath>& Paths() {
  static const std::vector<NumberPath> paths = {
      {"i8", Sort::kSigned, -128, 127, Integer{0}},
      {"u8", Sort::kSigned, 0, 255, Integer{200}},
      {"i16", Sort::kSigned, -32768, 32767},
      {"u16", Sort::kSigned, 0, 65535, Integer{0}},
      {"i32", Sort::kSigned, -2147483648, 2147483647, Integer{-12}},
      {"u32", Sort::kSigned, 0, 4294967295},
      {"i64", Sort::kSigned, kLongMin, kLongMax, Integer{0}},
      {"u64", Sort::kUnsigned, 0, kUlongMax, Integer{0}},
      {"f", Sort::kFloat, 0, 0, double{0.1F}},
      {"g", Sort::kFloat},
      {"d", Sort::kDouble, 0, 0, 0.0},
      {"e", Sort::kDouble},
      {"pair.a", Sort::kSigned, -128, 127},
      {"pair.b", Sort::kFloat},
      {"inner.x", Sort::kSigned, -2147483648, 2147483647},
      {"v[-1]", Sort::kSigned, kLongMin, kLongMax},
  };
  return paths;
}

const std::vector<std::string>& Texts() {
  static const std::vector<std::string> texts = {"",    "a",   "ab",  "abab", "b",    "é",  "aéb",
                                                 "a%b", "%",   "_",   "a_",   "%a%b", "%é", "_%_",
                                                 "a%",  "%ab", "%b%", "%a_%", "%_b%b"};
  return texts;
}

bool IsNull(const Datum& x) { return std::holds_alternative<std::monostate>(x); }
bool IsWhole(const Formula& x) { return x.sort == Sort::kSigned || x.sort == Sort::kUnsigned; }

long double Exact(const Datum& x) {
  const auto* n = std::get_if<Integer>(&x);
  return n != nullptr ? static_cast<long double>(*n) : std::get<double>(x);
}

Datum Within(Integer n, Sort sort) {
  const bool fits =
      sort == Sort::kSigned ? n >= kLongMin && n <= kLongMax : n >= 0 && n <= kUlongMax;
  return fits ? Datum(n) : Datum();
}

Formula Path(const std::string& name, Sort sort) {
  return {name, sort, [name](const Values& values) { return values.at(name); }};
}

Formula Constant(std::string sql, Sort sort, const Datum& value) {
  return {std::move(sql), sort, [value](const Values&) { return value; }, true};
}

// NULL if either operand is.
Formula Binary(const Formula& a, const std::string& op, const Formula& b, Sort sort,
               const std::function<Datum(const Datum&, const Datum&)>& apply) {
  return {Cat("(", a.sql, " ", op, " ", b.sql, ")"), sort, [=](const Values& values) {
            const Datum x = a.compute(values);
            const Datum y = b.compute(values);
            return IsNull(x) || IsNull(y) ? Datum() : apply(x, y);
          }};
}

// A literal beside a float is rounded to one, if any is near.
Formula Beside(const Formula& x, const Formula& other) {
  if (!x.literal || other.sort != Sort::kFloat) return x;
  const Datum value = x.compute({});
  if (IsNull(value) || std::fabs(Exact(value)) > std::numeric_limits<float>::max()) return x;
  return Constant(x.sql, Sort::kFloat, double{static_cast<float>(Exact(value))});
}

template <typename T>
bool Holds(const T& x, const std::string& op, const T& y) {
  if (op == "=" || op == "<>") return (x == y) == (op == "=");
  return (op[0] == '<' ? x < y : x > y) || (op.size() == 2 && x == y);
}

Formula Compare(const Formula& a, const std::string& op, const Formula& b) {
  return Binary(Beside(a, b), op, Beside(b, a), Sort::kBool, [op](const Datum& x, const Datum& y) {
    if (const auto* text = std::get_if<std::string>(&x)) {
      return Datum(Holds(*text, op, std::get<std::string>(y)));
    }
    if (std::isnan(Exact(x)) || std::isnan(Exact(y))) return Datum();
    return Datum(Holds(Exact(x), op, Exact(y)));
  });
}

Formula Junction(const Formula& a, bool is_or, const Formula& b) {
  return {Cat("(", a.sql, is_or ? " OR " : " AND ", b.sql, ")"), Sort::kBool,
          [=](const Values& values) {
            const Datum x = a.compute(values);
            const Datum y = b.compute(values);
            if (x == Datum(is_or) || y == Datum(is_or)) return Datum(is_or);
            return IsNull(x) || IsNull(y) ? Datum() : Datum(!is_or);
          }};
}

Formula Not(const Formula& a) {
  return {Cat("(NOT ", a.sql, ")"), Sort::kBool, [=](const Values& values) {
            const Datum x = a.compute(values);
            return IsNull(x) ? x : Datum(!std::get<bool>(x));
          }};
}

Formula Spelt(const std::string& sql, const Formula& meaning) {
  return {Cat("(", sql, ")"), meaning.sort, meaning.compute};
}

Formula Is(const Formula& a, const std::string& word, const Datum& wanted) {
  return {Cat("(", a.sql, " IS ", word, ")"), Sort::kBool,
          [=](const Values& values) { return Datum(a.compute(values) == wanted); }};
}

template <typename Real>
Datum RealArithmetic(const Datum& left, const std::string& op, const Datum& right) {
  const auto x = static_cast<Real>(Exact(left));
  const auto y = static_cast<Real>(Exact(right));
  if (op != "+" && op != "-" && op != "*" && y == 0) return {};
  Real z = op == "%" ? std::fmod(x, y) : x / y;
  if (op == "+" || op == "-") z = op == "+" ? x + y : x - y;
  if (op == "*") z = x * y;
  return std::isinf(z) && !std::isinf(x) && !std::isinf(y) ? Datum() : Datum(double{z});
}

Formula Arithmetic(const Formula& left, const std::string& op, const Formula& right) {
  const Formula a = Beside(left, right);
  const Formula b = Beside(right, left);
  if (!IsWhole(a) || !IsWhole(b) || op == "/") {
    const bool single = std::max(a.sort, b.sort) == Sort::kFloat;
    return Binary(a, op, b, single ? Sort::kFloat : Sort::kDouble, [=](auto& x, auto& y) {
      return single ? RealArithmetic<float>(x, op, y) : RealArithmetic<double>(x, op, y);
    });
  }
  const auto positive = [](const Formula& x) {
    return x.sort == Sort::kUnsigned || x.never_negative;
  };
  bool is_unsigned = a.sort != b.sort ? positive(a) && positive(b) : a.sort == Sort::kUnsigned;
  if (op == "-") is_unsigned = is_unsigned && a.sort == Sort::kUnsigned && b.literal;
  if (op == "%") is_unsigned = a.sort == Sort::kUnsigned;
  const Sort sort = is_unsigned ? Sort::kUnsigned : Sort::kSigned;
  return Binary(a, op, b, sort, [=](const Datum& first, const Datum& second) {
    const Integer x = std::get<Integer>(first);
    const Integer y = std::get<Integer>(second);
    if (op == "+" || op == "-") return Within(op == "+" ? x + y : x - y, sort);
    if (op == "*") {
      return std::fabs(Exact(first) * Exact(second)) > 1e30L ? Datum() : Within(x * y, sort);
    }
    return y == 0 ? Datum() : Within(op == "%" ? x % y : x / y, sort);
  });
}

// Both are of one sort.
Formula Choose(const Formula& test, const Formula& a, const Formula& b) {
  return {Cat("CASE WHEN ", test.sql, " THEN ", a.sql, " ELSE ", b.sql, " END"), a.sort,
          [=](const Values& values) {
            return (test.compute(values) == Datum(true) ? a : b).compute(values);
          }};
}

Formula Cast(const Formula& a, Sort sort) {
  return {Cat("CAST(", a.sql, sort == Sort::kDouble ? " AS DOUBLE)" : " AS BIGINT)"), sort,
          [=](const Values& values) {
            Datum x = a.compute(values);
            if (IsNull(x)) return x;
            if (sort == Sort::kDouble) return Datum(static_cast<double>(Exact(x)));
            const long double whole = a.literal ? std::round(Exact(x)) : std::nearbyint(Exact(x));
            return std::fabs(whole) < 1e30L ? Within(static_cast<Integer>(whole), sort) : Datum();
          }};
}

bool Like(std::string_view text, std::string_view pattern) {
  if (pattern.empty()) return text.empty();
  const size_t first = text.starts_with("é") ? 2 : 1;
  if (pattern[0] == '%') {
    return Like(text, pattern.substr(1)) || (!text.empty() && Like(text.substr(first), pattern));
  }
  if (text.empty()) return false;
  if (pattern[0] == '_') return Like(text.substr(first), pattern.substr(1));
  return text[0] == pattern[0] && Like(text.substr(1), pattern.substr(1));
}

void Store(const ValueSlot& slot, const Datum& value) {
  const auto* n = std::get_if<Integer>(&value);
  if (n == nullptr) {
    slot.Set(std::get<double>(value));
  } else if (*n < 0) {
    slot.Set(static_cast<int64_t>(*n));
  } else {
    slot.Set(static_cast<uint64_t>(*n));
  }
}

}  // namespace

std::string Show(const Datum& datum) {
  if (const auto* truth = std::get_if<bool>(&datum)) return *truth ? "TRUE" : "FALSE";
  if (const auto* text = std::get_if<std::string>(&datum)) return Cat("'", *text, "'");
  if (const auto* x = std::get_if<double>(&datum)) {
    return std::isnan(*x) ? "NaN" : absl::StrFormat("%.17e", *x);
  }
  const auto* n = std::get_if<Integer>(&datum);
  if (n == nullptr) return "NULL";
  return *n < 0 ? Cat(static_cast<int64_t>(*n)) : Cat(static_cast<uint64_t>(*n));
}

const Schema& Generator::schema() {
  static const Schema schema = Must(Schema::FromText(kSchema, {.root_type = "T"}));
  return schema;
}

Integer Generator::EdgeInteger(Integer low, Integer high) {
  const Integer power = Integer{1} << Pick<int>({7, 8, 15, 16, 24, 31, 32, 53, 63, 64});
  const auto near = Pick<Integer>({0, 0, 2, 12, -12, 200, low, high, power, -power});
  return std::clamp(near + static_cast<int>(Below(5)) - 2, low, high);
}

double Generator::EdgeReal(bool finite) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  double x = Pick<double>({0, 0.1, 0.5, 1, 2.5, 12, 127.5, 0x1p24, 0x1p53, 0x1p63, 0x1p64, 1e-320,
                           1e-44, 3e38, 1.7e308});
  if (Below(5) == 0) x = std::nextafter(x, Below(2) == 0 ? kInfinity : -kInfinity);
  if (!finite && Below(5) == 0) x = Pick<double>({kInfinity, std::nan("")});
  return Below(3) == 0 ? -x : x;
}

Sample Generator::MakeSample() {
  RecordBuilder builder(schema());
  Values values;
  // Some records are nearly empty, and so have short vtables.
  const size_t absent_in_ten = Pick<size_t>({0, 2, 2, 8});
  bool present = true;
  for (const NumberPath& path : Paths()) {
    if (path.name != "pair.b") present = Below(10) >= absent_in_ten;
    Datum& value = values[path.name] = path.absent;
    if (!present) continue;
    if (path.sort == Sort::kFloat || path.sort == Sort::kDouble) {
      const double x = EdgeReal(false);
      const double in_range = std::fabs(x) > 3.1e38 && std::isfinite(x) ? 1 : x;
      value = path.sort == Sort::kFloat ? static_cast<float>(in_range) : x;
    } else {
      value = EdgeInteger(path.low, path.high);
    }
    const size_t dot = path.name.find('.');
    if (path.name == "v[-1]") {
      Store(builder["v"].Append(), value);
    } else if (dot == std::string::npos) {
      Store(builder[path.name], value);
    } else {
      Store(builder[path.name.substr(0, dot)][path.name.substr(dot + 1)], value);
    }
  }
  values.insert({{"yes", true}, {"maybe", Datum()}, {"s", Datum()}});
  for (const char* name : {"yes", "maybe"}) {
    if (Below(10) >= absent_in_ten) builder.Set(name, values[name].emplace<bool>(Below(2) == 0));
  }
  if (Below(10) >= absent_in_ten) builder.Set("s", values["s"].emplace<std::string>(Pick(Texts())));
  return {Must(builder.Finish()), values};
}

Formula Generator::NumberField(bool in_root) {
  const NumberPath& path = Paths()[Below(Paths().size() - (in_root ? 2 : 0))];
  Formula field = Path(path.name, path.sort);
  field.never_negative = path.low == 0;
  return field;
}

Formula Generator::NumberLiteral() {
  if (Below(3) == 0) {
    const double x = EdgeReal(true);
    // Its full expansion, so that the double is just what is written.
    return Constant(absl::StrFormat("%.60e", x), Sort::kDouble, x);
  }
  const Integer n = EdgeInteger(kLongMin, kUlongMax);
  Formula literal = Constant(Show(n), n > kLongMax ? Sort::kUnsigned : Sort::kSigned, n);
  literal.never_negative = n >= 0;
  return literal;
}

Formula Generator::Number(int depth) {
  if (depth == 0 || Below(4) == 0) return Below(3) == 0 ? NumberLiteral() : NumberField(false);
  const Formula a = Number(depth - 1);
  const Formula b = Number(depth - 1);
  const Sort sort = Pick<Sort>({Sort::kSigned, Sort::kDouble});
  switch (Below(8)) {
    case 0:
      return Choose(Condition(depth - 1), Cast(a, sort), Cast(b, sort));
    case 1: {
      const Formula x = Cast(a, sort);
      const Formula y = Cast(b, sort);
      return Spelt(Cat("coalesce(", x.sql, ", ", y.sql, ")"), Choose(Is(x, "NULL", {}), y, x));
    }
    case 2: {
      const Formula x = Cast(a, sort);
      return Spelt(Cat("nullif(", x.sql, ", ", b.sql, ")"),
                   Choose(Compare(x, "=", b), Constant("NULL", sort, {}), x));
    }
    default:
      return Arithmetic(a, Pick<std::string>({"+", "-", "*", "/", "//", "%"}), b);
  }
}

Formula Generator::Text(int depth) {
  if (depth == 0 || Below(2) == 0) {
    const std::string text = Pick(Texts());
    return Below(2) == 0 ? Path("s", Sort::kText) : Constant(Show(text), Sort::kText, text);
  }
  const Formula a = Text(depth - 1);
  const Formula b = Text(depth - 1);
  if (Below(2) == 0) return Choose(Condition(depth - 1), a, b);
  return Binary(a, "||", b, Sort::kText, [](const Datum& x, const Datum& y) {
    return Datum(std::get<std::string>(x) + std::get<std::string>(y));
  });
}

Formula Generator::Test(const Formula& value, const std::function<Formula()>& other) {
  const auto operand = [&] { return Below(20) == 0 ? Constant("NULL", value.sort, {}) : other(); };
  const Formula first = operand();
  const std::string op = Pick<std::string>({"=", "<>", "<", "<=", ">", ">="});
  switch (Below(8)) {
    case 0:
      return Is(value, "NULL", {});
    case 1: {
      const Formula high = operand();
      return Spelt(Cat(value.sql, " BETWEEN ", first.sql, " AND ", high.sql),
                   Junction(Compare(value, ">=", first), false, Compare(value, "<=", high)));
    }
    case 2: {
      Formula any = Compare(value, "=", first);
      std::string list = first.sql;
      for (auto more = Pick<int>({0, 1, 3, 14}); more > 0; --more) {
        const Formula choice = operand();
        any = Junction(any, true, Compare(value, "=", choice));
        list += Cat(", ", choice.sql);
      }
      const bool negated = Below(2) == 0;
      return Spelt(Cat(value.sql, negated ? " NOT" : "", " IN (", list, ")"),
                   negated ? Not(any) : any);
    }
    case 3:
      return Compare(first, op, value);
    default:
      return Compare(value, op, first);
  }
}

Formula Generator::Logic(const std::function<Formula()>& term) {
  const Formula first = term();
  return Below(4) == 0 ? Not(first) : Junction(first, Below(2) == 0, term());
}

Formula Generator::FieldCondition(int depth) {
  if (depth > 0 && Below(5) != 0) return Logic([&] { return FieldCondition(depth - 1); });
  if (Below(12) == 0) return Path(Pick<std::string>({"yes", "maybe"}), Sort::kBool);
  const Formula field = NumberField(true);
  const auto test = [&] { return Test(field, [&] { return NumberLiteral(); }); };
  if (Below(5) == 0) return Logic(test);
  if (!IsWhole(field) || Below(3) != 0) return test();
  const auto small = [&](const std::vector<Integer>& choices) {
    const Integer n = Pick(choices);
    return Constant(Show(n), Sort::kSigned, n);
  };
  const Formula remainder =
      Arithmetic(field, "%", small({1, 2, 3, -3, 12, 64, 127, 255, 0, kLongMax}));
  const Formula wanted = small({0, 0, 0, 1, -1, 2, -2, 7});
  return Compare(remainder, Pick<std::string>({"=", "<>"}), wanted);
}

Formula Generator::Condition(int depth) {
  if (depth == 0) return FieldCondition(0);
  switch (Below(10)) {
    case 0:
      return Test(Text(depth - 1), [&] { return Text(depth - 1); });
    case 1: {
      const Formula text = Text(depth - 1);
      return Binary(text, "LIKE", Text(1), Sort::kBool, [](const Datum& x, const Datum& y) {
        return Datum(Like(std::get<std::string>(x), std::get<std::string>(y)));
      });
    }
    case 2: {
      const bool truth = Below(2) == 0;
      return Is(Condition(depth - 1), Show(truth), truth);
    }
    case 3: {
      const auto value = Pick<Datum>({true, false, Datum()});
      return Junction(Condition(depth - 1), Below(2) == 0,
                      Constant(Show(value), Sort::kBool, value));
    }
    case 4:
    case 5:
    case 6:
      return Test(Number(depth - 1), [&] { return Number(Below(2) == 0 ? 0 : depth - 1); });
    default:
      return Logic([&] { return Condition(depth - 1); });
  }
}

}  // namespace dquob::reference
