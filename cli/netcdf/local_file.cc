#include "cli/netcdf/local_file.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <fstream>
#include <system_error>

#include "base/status.h"
#include "cli/netcdf/classic_size.h"
#include "cli/options/netcdf_options.h"

namespace dquob::cli::netcdf {

absl::StatusOr<LocalFile> LocalFile::Open(const std::string& path) {
  LocalFile file;
  struct stat status {};
  if (path != "-") {
    file.descriptor_ = Descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    if (!file.descriptor_ || fstat(file.descriptor(), &status) != 0) {
      const std::string problem = std::generic_category().message(errno);
      const bool is_url = path.find("://") != std::string::npos;
      return Invalid(problem, is_url ? "; an input is a local file, so download it first" : "");
    }
  }
  if (!S_ISREG(status.st_mode))
    return Invalid("NetCDF is read only from a regular file, by its path");
  file.size_ = status.st_size;

  std::ifstream bytes(path, std::ios::binary);
  const NetcdfKind kind = KindOfNetcdf(bytes);
  if (kind == NetcdfKind::kNone) {
    return Invalid(file.size_ == 0 ? "it is empty" : "it does not start as a NetCDF file does",
                   "; if it is compressed, unpack it first");
  }
  if (kind != NetcdfKind::kClassic) return file;
  bytes.clear();
  DQUOB_ASSIGN_OR_RETURN(const uint64_t needed, ClassicSize(bytes.seekg(0), file.size_));
  if (needed <= file.size_) return file;
  return Invalid("it is cut short: its header describes ", needed, " bytes, and it has ",
                 file.size_);
}

absl::Status LocalFile::CheckStillWhole() const {
  struct stat status {};
  if (fstat(descriptor(), &status) == 0 && static_cast<uint64_t>(status.st_size) >= size_) {
    return absl::OkStatus();
  }
  return Invalid("the file was cut short while it was being read");
}

}  // namespace dquob::cli::netcdf
