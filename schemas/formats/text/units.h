// Quantities for people, to three figures.
#ifndef DQUOB_SCHEMAS_FORMATS_TEXT_UNITS_H_
#define DQUOB_SCHEMAS_FORMATS_TEXT_UNITS_H_

#include <cstdint>
#include <string>

namespace dquob {

std::string FormatBytes(uint64_t bytes);            // 303 kB
std::string FormatNanoseconds(double nanoseconds);  // 1.25 ms

}  // namespace dquob

#endif  // DQUOB_SCHEMAS_FORMATS_TEXT_UNITS_H_
