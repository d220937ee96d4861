#include "schemas/formats/text/units.h"

#include <initializer_list>

#include "absl/strings/str_format.h"

namespace dquob {
namespace {

std::string Scaled(double value, std::initializer_list<const char*> units) {
  const auto* unit = units.begin();
  for (; value >= 999.5 && unit + 1 != units.end(); ++unit) value /= 1000;
  const int decimals = unit == units.begin() || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
  return absl::StrFormat("%.*f %s", decimals, value, *unit);
}

}  // namespace

std::string FormatBytes(uint64_t bytes) {
  return Scaled(static_cast<double>(bytes), {"B", "kB", "MB", "GB", "TB"});
}

std::string FormatNanoseconds(double nanoseconds) {
  return Scaled(nanoseconds, {"ns", "us", "ms", "s"});
}

}  // namespace dquob
