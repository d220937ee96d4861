#include "schemas/convert.h"

#include <bit>
#include <cmath>
#include <string>

#include "base/status.h"
#include "schemas/access.h"
#include "schemas/builder.h"
#include "schemas/number_text.h"

namespace dquob {
namespace {

absl::Status DoesNotFit(const std::string& value, BaseType type) {
  return absl::OutOfRangeError(Cat(value, " does not fit in ", TypeName({}, {.base = type})));
}

template <typename Integer>
bool ConvertInteger(Integer value, BaseType to, uint8_t* out) {
  if (IsReal(to)) {
    // Straight to float, as a detour through double would round twice.
    StoreReal(to, to == BaseType::kFloat ? static_cast<float>(value) : static_cast<double>(value),
              out);
    return true;
  }
  const auto bits = static_cast<int64_t>(value);
  // With the top bit set, the bits mean different numbers to uint64 and to the rest.
  if (bits < 0 && std::is_unsigned_v<Integer> != (to == BaseType::kUint64)) return false;
  StoreInteger(to, bits, out);
  return IntegerFits(to, bits);
}

bool ConvertReal(double value, BaseType to, uint8_t* out) {
  if (IsReal(to)) {
    StoreReal(to, value, out);
    return std::isfinite(LoadReal(to, out)) == std::isfinite(value);
  }
  if (value != std::trunc(value) || value < -0x1p63 || value >= 0x1p64) return false;
  return value < 0 ? ConvertInteger(static_cast<int64_t>(value), to, out)
                   : ConvertInteger(static_cast<uint64_t>(value), to, out);
}

}  // namespace

BaseType BaseTypeOf(internal::NumberType type) {
  if (type.is_bool) return BaseType::kBool;
  if (type.is_real) return type.size == sizeof(float) ? BaseType::kFloat : BaseType::kDouble;
  const BaseType narrowest = type.is_signed ? BaseType::kInt8 : BaseType::kUint8;
  return static_cast<BaseType>(static_cast<int>(narrowest) + 2 * std::countr_zero(type.size));
}

absl::Status ConvertScalar(BaseType from, const uint8_t* in, BaseType to, uint8_t* out) {
  if (IsReal(from)) {
    const double value = LoadReal(from, in);
    return ConvertReal(value, to, out) ? absl::OkStatus() : DoesNotFit(FormatDouble(value), to);
  }
  if (from == BaseType::kUint64) {
    const auto value = Load<uint64_t>(in);
    return ConvertInteger(value, to, out) ? absl::OkStatus() : DoesNotFit(Cat(value), to);
  }
  const int64_t value = LoadInteger(from, in);
  return ConvertInteger(value, to, out) ? absl::OkStatus() : DoesNotFit(Cat(value), to);
}

}  // namespace dquob
