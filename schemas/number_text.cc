#include "schemas/number_text.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstddef>

namespace dquob {
namespace {

using Digits = std::array<char, 32>;

template <typename T>
void AppendReal(T value, std::string& out) {
  if (!std::isfinite(value)) {
    out += std::isnan(value) ? "NaN" : value < 0 ? "-Infinity" : "Infinity";
    return;
  }
  if (std::signbit(value)) out += '-';

  // The fixed format would spell out every digit of a large float, so the point is moved here.
  Digits text;
  char* first = text.data();
  char* end =
      std::to_chars(first, first + text.size(), std::abs(value), std::chars_format::scientific).ptr;
  char* mark = std::find(first, end, 'e');
  int exponent = 0;
  std::from_chars(mark + (mark[1] == '+' ? 2 : 1), end, exponent);
  if (exponent < -4 || exponent >= 16) {
    out.append(first, static_cast<size_t>(end - first));
    return;
  }
  if (first[1] == '.') {
    first[1] = first[0];
    ++first;
  }
  const auto digits = static_cast<size_t>(mark - first);
  if (exponent < 0) {
    out.append("0.000", static_cast<size_t>(1 - exponent)).append(first, digits);
    return;
  }
  const size_t whole = static_cast<size_t>(exponent) + 1;
  if (digits <= whole) {
    out.append(first, digits).append(whole - digits, '0').append(".0");
  } else {
    out.append(first, whole).append(1, '.').append(first + whole, digits - whole);
  }
}

template <typename T>
void AppendWhole(T value, std::string& out) {
  Digits text;
  const char* end = std::to_chars(text.data(), text.data() + text.size(), value).ptr;
  out.append(text.data(), static_cast<size_t>(end - text.data()));
}

}  // namespace

void AppendFloat(float value, std::string& out) { AppendReal(value, out); }
void AppendDouble(double value, std::string& out) { AppendReal(value, out); }
void AppendInteger(int64_t value, std::string& out) { AppendWhole(value, out); }
void AppendUnsigned(uint64_t value, std::string& out) { AppendWhole(value, out); }

std::string FormatFloat(float value) {
  std::string text;
  AppendFloat(value, text);
  return text;
}

std::string FormatDouble(double value) {
  std::string text;
  AppendDouble(value, text);
  return text;
}

}  // namespace dquob
