// Telling that an input is NetCDF, and the options that say how to read one.
#ifndef DQUOB_CLI_OPTIONS_NETCDF_OPTIONS_H_
#define DQUOB_CLI_OPTIONS_NETCDF_OPTIONS_H_

#include <cstdint>
#include <istream>
#include <string>
#include <vector>

#include "cli/options/command.h"

namespace dquob::cli {

struct NetcdfOptions {
  std::string along;                   // --along. If empty, the time dimension.
  std::vector<std::string> variables;  // --variables. If empty, all of them.
};

enum class NetcdfKind : uint8_t { kNone, kClassic, kHdf5 };

// By the signature of `file`, which it reads from the start.
NetcdfKind KindOfNetcdf(std::istream& file);

std::vector<Option> NetcdfFlags();

// `own` has the options of one input, without its name. It takes nothing from a pipe.
bool IsNetcdf(const Arguments& own, const std::string& path);
NetcdfOptions ReadNetcdfOptions(const Arguments& own);

}  // namespace dquob::cli

#endif  // DQUOB_CLI_OPTIONS_NETCDF_OPTIONS_H_
