// Numbers as text that reads back exactly, in any locale.
#ifndef DQUOB_SCHEMAS_NUMBER_TEXT_H_
#define DQUOB_SCHEMAS_NUMBER_TEXT_H_

#include <cstdint>
#include <string>

namespace dquob {

// The fewest digits that give the same float or double back, laid out as Python does, so that they
// never look like an integer: `0.1`, `-5.0`, `3e-08`, `1e+16`. Otherwise `NaN`, `Infinity` or
// `-Infinity`, without quotes.
void AppendFloat(float value, std::string& out);
void AppendDouble(double value, std::string& out);
std::string FormatFloat(float value);
std::string FormatDouble(double value);

void AppendInteger(int64_t value, std::string& out);
void AppendUnsigned(uint64_t value, std::string& out);

}  // namespace dquob

#endif  // DQUOB_SCHEMAS_NUMBER_TEXT_H_
