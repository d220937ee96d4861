#include "cli/options/netcdf_options.h"

#include <filesystem>
#include <fstream>
#include <string_view>
#include <system_error>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"

namespace dquob::cli {

NetcdfKind KindOfNetcdf(std::istream& file) {
  constexpr std::string_view kHdf5 = "\x89HDF\r\n\x1A\n";
  std::string start(kHdf5.size(), '\0');
  file.read(start.data(), static_cast<std::streamsize>(start.size()));
  if (start.starts_with("CDF") && (start[3] == 1 || start[3] == 2 || start[3] == 5)) {
    return NetcdfKind::kClassic;
  }
  return start == kHdf5 ? NetcdfKind::kHdf5 : NetcdfKind::kNone;
}

std::vector<Option> NetcdfFlags() {
  return {{"--variables", "NAME=A,B,...",
           "The variables to read from a NetCDF file, with their coordinates (default: all)"},
          {"--along", "NAME=DIMENSION",
           "The dimension of a NetCDF file that has an event at each index (default: its time)"}};
}

bool IsNetcdf(const Arguments& own, const std::string& path) {
  if (const auto format = own.One("--input-format")) {
    return absl::AsciiStrToLower(*format) == "netcdf";
  }
  if (path.ends_with(".nc") || path.ends_with(".nc4")) return true;
  std::error_code ignored;
  if (path == "-" || !std::filesystem::is_regular_file(path, ignored)) return false;
  std::ifstream file(path, std::ios::binary);
  return KindOfNetcdf(file) != NetcdfKind::kNone;
}

NetcdfOptions ReadNetcdfOptions(const Arguments& own) {
  return {.along = own.One("--along").value_or(""),
          .variables = absl::StrSplit(own.One("--variables").value_or(""), ',', absl::SkipEmpty())};
}

}  // namespace dquob::cli
