#include "cli/netcdf/numbers.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <string>
#include <string_view>
#include <type_traits>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "base/status.h"

namespace dquob::cli::netcdf {
namespace {

// Calls `body` with a zero of the C++ type.
template <typename Body>
auto WithType(BaseType type, const Body& body) {
  switch (type) {  // NOLINTBEGIN(bugprone-branch-clone): the types differ.
    case BaseType::kInt8:
      return body(int8_t{});
    case BaseType::kUint8:
      return body(uint8_t{});
    case BaseType::kInt16:
      return body(int16_t{});
    case BaseType::kUint16:
      return body(uint16_t{});
    case BaseType::kInt32:
      return body(int32_t{});
    case BaseType::kUint32:
      return body(uint32_t{});
    case BaseType::kInt64:
      return body(int64_t{});
    case BaseType::kUint64:
      return body(uint64_t{});
    case BaseType::kFloat:
      return body(float{});
    default:
      return body(double{});
  }  // NOLINTEND(bugprone-branch-clone)
}

// What the library leaves in cells that were never written. Any byte may be data.
std::optional<long double> DefaultFill(BaseType type) {
  if (IsReal(type)) return 0x1.ep122;
  if (ScalarSize(type) == 1) return std::nullopt;
  return WithType(type, [](auto zero) -> long double {
    using Limits = std::numeric_limits<decltype(zero)>;
    if (Limits::is_signed) return Limits::min() + (sizeof(zero) == 8 ? 2 : 1);
    return Limits::max() - (sizeof(zero) == 8 ? 1 : 0);
  });
}

// An integer type with the sign that `_Unsigned` gives it.
BaseType StoredType(const Variable& variable) {
  if (!IsInteger(variable.type)) return variable.type;
  // Each signed type has an odd number, and the unsigned one follows it.
  const int number = static_cast<int>(variable.type);
  const std::string is_unsigned = variable.Text("_Unsigned");
  if (absl::EqualsIgnoreCase(is_unsigned, "true"))
    return static_cast<BaseType>(number + number % 2);
  if (absl::EqualsIgnoreCase(is_unsigned, "false")) return static_cast<BaseType>((number - 1) | 1);
  return variable.type;
}

// The value of `stored` that has the bits of `value`, a value of `declared`.
long double WithSignOf(BaseType stored, BaseType declared, long double value) {
  if (stored == declared || !IsInteger(stored)) return value;
  const long double span = std::ldexp(1.0L, static_cast<int>(8 * ScalarSize(stored)));
  if (stored > declared) return value < 0 ? value + span : value;
  return value >= span / 2 ? value - span : value;
}

// Some writers give numbers as text. Nothing if a word of it is no number.
std::optional<std::vector<long double>> NumbersOf(const Attribute& attribute) {
  std::vector<long double> numbers = attribute.numbers;
  for (absl::string_view word :
       absl::StrSplit(attribute.text, absl::ByAnyChar(" ,"), absl::SkipEmpty())) {
    double number = 0;
    if (!absl::SimpleAtod(word, &number) &&
        !(absl::ConsumeSuffix(&word, "f") && absl::SimpleAtod(word, &number))) {
      return std::nullopt;
    }
    numbers.push_back(number);
  }
  return numbers;
}

absl::StatusOr<double> Factor(const Variable& variable, std::string_view name, double absent) {
  const Attribute* attribute = variable.Find(name);
  if (attribute == nullptr) return absent;
  const auto numbers = NumbersOf(*attribute);
  if (!numbers || numbers->size() != 1 || !std::isfinite(numbers->front())) {
    return Invalid("the ", name, " of '", variable.name, "' is not one number");
  }
  return static_cast<double>(numbers->front());
}

// The nearest value of T.
template <typename T>
T Clamped(long double value) {
  using Limits = std::numeric_limits<T>;
  if (Limits::has_infinity && std::isinf(value)) return static_cast<T>(value);
  return static_cast<T>(std::clamp<long double>(value, Limits::lowest(), Limits::max()));
}

long double Nearest(BaseType type, long double value) {
  return WithType(type, [&](auto zero) -> long double { return Clamped<decltype(zero)>(value); });
}

}  // namespace

long double NumberAt(BaseType type, const void* cells, size_t index) {
  return WithType(type, [&](auto value) -> long double {
    std::memcpy(&value, static_cast<const char*>(cells) + index * sizeof(value), sizeof(value));
    return value;
  });
}

absl::StatusOr<Unpacking> Unpacking::Of(const Variable& variable, bool is_coordinate) {
  Unpacking made;
  made.stored_ = StoredType(variable);
  DQUOB_ASSIGN_OR_RETURN(made.scale_, Factor(variable, "scale_factor", 1));
  DQUOB_ASSIGN_OR_RETURN(made.offset_, Factor(variable, "add_offset", 0));
  made.is_packed_ = made.scale_ != 1 || made.offset_ != 0;
  bool fits_float = made.stored_ == BaseType::kFloat || ScalarSize(made.stored_) <= 2;
  for (const Attribute* factor : {variable.Find("scale_factor"), variable.Find("add_offset")}) {
    if (made.is_packed_ && factor != nullptr && factor->type != BaseType::kFloat)
      fits_float = false;
  }
  if (fits_float) made.real_type_ = BaseType::kFloat;
  made.ReadMissing(variable, is_coordinate);
  return made;
}

void Unpacking::ReadMissing(const Variable& variable, bool is_coordinate) {
  const auto values_of = [&](std::string_view name) {
    const Attribute* attribute = variable.Find(name);
    std::vector<long double> values;
    if (attribute != nullptr) values = NumbersOf(*attribute).value_or(values);
    std::erase_if(values, [](long double value) { return std::isnan(value); });
    for (long double& value : values) {
      if (attribute->type == variable.type) value = WithSignOf(stored_, variable.type, value);
    }
    return values;
  };
  for (const std::string_view name : {"_FillValue", "missing_value"}) {
    for (const long double value : values_of(name)) {
      // A double of 1e20 means the float nearest to it.
      const long double nearest = Nearest(stored_, value);
      if (IsReal(stored_) || nearest == value) missing_.push_back(nearest);
    }
  }
  declares_missing_ = !missing_.empty();
  if (variable.Find("_FillValue") == nullptr && stored_ == variable.type) {
    if (const auto fill = DefaultFill(stored_)) missing_.push_back(*fill);
  }
  if (is_coordinate) return;

  for (const std::string_view name : {"valid_range", "valid_min", "valid_max"}) {
    const std::vector<long double> ends = values_of(name);
    if (ends.size() != (name == "valid_range" ? 2 : 1) || ends.front() > ends.back()) continue;
    // The range should be in stored units, but one of reals for packed integers never is.
    const bool is_unpacked =
        is_packed_ && IsInteger(stored_) && !IsInteger(variable.Find(name)->type);
    Range& range = is_unpacked ? valid_unpacked_ : valid_stored_;
    const long double slack = is_unpacked ? std::abs(scale_) / 2 : 0;
    const auto end = [&](long double value, long double whole) {
      return is_unpacked ? value : IsReal(stored_) ? Nearest(stored_, value) : whole;
    };
    if (name != "valid_max") range.least = end(ends.front() - slack, std::ceil(ends.front()));
    if (name != "valid_min") range.greatest = end(ends.back() + slack, std::floor(ends.back()));
    declares_missing_ = true;
  }
}

std::optional<long double> Unpacking::ValueAt(const void* cells, size_t index) const {
  long double value = NumberAt(stored_, cells, index);
  if (std::isnan(value) || value < valid_stored_.least || value > valid_stored_.greatest ||
      std::ranges::find(missing_, value) != missing_.end()) {
    return std::nullopt;
  }
  if (is_packed_) value = static_cast<double>(value) * scale_ + offset_;
  if (value < valid_unpacked_.least || value > valid_unpacked_.greatest) return std::nullopt;
  return value;
}

double Unpacking::ErrorOf(long double value) const {
  if (!IsReal(scalar_type()) || value == 0 || !std::isfinite(value)) return 0;
  // Half the spacing of floats. A double has usually been through arithmetic, so it gets a whole.
  return std::ldexp(1.0, std::ilogb(value) - (scalar_type() == BaseType::kFloat ? 24 : 52));
}

template <typename Stored, typename Real>
Unpacking::Loss Unpacking::UnpackAs(const Stored* cells, size_t count, Real* out) const {
  constexpr Real kNan = std::numeric_limits<Real>::quiet_NaN();
  const auto least = Clamped<Stored>(valid_stored_.least);
  const auto greatest = Clamped<Stored>(valid_stored_.greatest);
  const auto least_unpacked = static_cast<double>(valid_unpacked_.least);
  const auto greatest_unpacked = static_cast<double>(valid_unpacked_.greatest);
  for (size_t i = 0; i < count; ++i) {
    const Stored cell = cells[i];
    const double value = is_packed_ ? static_cast<double>(cell) * scale_ + offset_ : cell;
    const bool is_valid =
        cell >= least && cell <= greatest && value >= least_unpacked && value <= greatest_unpacked;
    out[i] = is_valid ? static_cast<Real>(value) : kNan;
  }
  for (const long double value : missing_) {
    const auto missing = static_cast<Stored>(value);
    for (size_t i = 0; i < count; ++i) out[i] = cells[i] == missing ? kNan : out[i];
  }
  if constexpr (std::is_integral_v<Stored> && sizeof(Stored) == 8) {
    for (size_t i = 0; i < count && !is_packed_; ++i) {
      if (!std::isnan(out[i]) && out[i] != static_cast<long double>(cells[i]))
        return Loss::kRounded;
    }
  }
  return Loss::kNone;
}

Unpacking::Loss Unpacking::Unpack(const void* cells, size_t count, void* out) const {
  return WithType(stored_, [&](auto zero) {
    using Stored = decltype(zero);
    const auto* first = static_cast<const Stored*>(cells);
    if (array_type() == BaseType::kFloat) return UnpackAs(first, count, static_cast<float*>(out));
    if (array_type() == BaseType::kDouble) return UnpackAs(first, count, static_cast<double*>(out));
    std::copy_n(first, count, static_cast<Stored*>(out));
    const bool has_fill =
        !missing_.empty() && std::count(first, first + count, static_cast<Stored>(missing_[0])) > 0;
    return has_fill ? Loss::kUnwritten : Loss::kNone;
  });
}

}  // namespace dquob::cli::netcdf
