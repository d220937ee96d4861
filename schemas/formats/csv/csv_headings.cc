#include "schemas/formats/csv/csv_headings.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "base/status.h"

namespace dquob::reading {
namespace {

// `words` has a space on each side of every word.
bool IsAmong(std::string_view word, std::string_view words) {
  return word.find(' ') == std::string_view::npos &&
         words.find(Cat(" ", word, " ")) != std::string_view::npos;
}

}  // namespace

bool IsUnit(std::string_view cell) {
  constexpr std::string_view kUnits =
      " - % s ms us µs ns sec min mn h hr d dy mo yr m cm mm km nmi ft kg g mg t l L ml K C F V mV "
      "A "
      "mA W kW kWh Hz kHz Pa hPa kPa bar mbar N J rad deg degC degF degT ppm ppb dB $ € £ ¥  ";
  return (cell.starts_with('(') && cell.ends_with(')')) ||
         (cell.starts_with('[') && cell.ends_with(']')) || cell.starts_with("°") ||
         (cell.size() >= 3 && cell.find_first_not_of("-=") == std::string_view::npos) ||
         IsAmong(cell.substr(0, cell.find('/')), kUnits);
}

bool AreUnits(std::span<const std::string> cells) {
  const auto is_long_unit = [](const std::string& cell) { return cell.size() > 1 && IsUnit(cell); };
  return 2 * static_cast<size_t>(std::ranges::count_if(cells, IsUnit)) > cells.size() &&
         std::ranges::any_of(cells, is_long_unit);
}

bool NamesPartOfDate(std::string_view name) {
  constexpr std::string_view kParts =
      " year yr yy month mon mo mm day dy dd doy week hour hr hh minute min mn mi second sec ss ";
  return IsAmong(absl::AsciiStrToLower(ToAbsl(name)), kParts);
}

std::vector<std::string> SpacedNames(std::string_view line, size_t count) {
  constexpr std::string_view kBlanks = " \t\r\n";
  for (const bool by_width : {true, false}) {
    std::vector<std::string> names;
    size_t end = 0;
    for (size_t start = 0;
         (start = line.find_first_not_of(kBlanks, end)) != std::string_view::npos;) {
      const bool joins = by_width ? line.substr(end, start - end) == " "
                                  : line[start] == '(' || line[start] == '[';
      end = std::min(line.find_first_of(kBlanks, start), line.size());
      if (joins && !names.empty()) {
        names.back() += ' ';
      } else {
        names.emplace_back();
      }
      names.back() += line.substr(start, end - start);
    }
    if (names.size() == count) return names;
  }
  return {};
}

}  // namespace dquob::reading
