// What the words above a table's columns look like.
#ifndef DQUOB_SCHEMAS_FORMATS_CSV_CSV_HEADINGS_H_
#define DQUOB_SCHEMAS_FORMATS_CSV_CSV_HEADINGS_H_

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace dquob::reading {

// Such as "m/s" or "(kg)", or a rule such as "-----".
bool IsUnit(std::string_view cell);

// Whether most of `cells` are units. Single letters alone are more often names, as in "t V".
bool AreUnits(std::span<const std::string> cells);

// Such as "month" or "hh".
bool NamesPartOfDate(std::string_view name);

// Splits a line whose names hold spaces, such as "Time (s)  Peak force", into `count` names: at its
// wider gaps, or else at each gap that no bracket follows. Empty if neither gives so many.
std::vector<std::string> SpacedNames(std::string_view line, size_t count);

}  // namespace dquob::reading

#endif  // DQUOB_SCHEMAS_FORMATS_CSV_CSV_HEADINGS_H_
