// A NetCDF file on disk, checked as far as libnetcdf does not check it.
#ifndef DQUOB_CLI_NETCDF_LOCAL_FILE_H_
#define DQUOB_CLI_NETCDF_LOCAL_FILE_H_

#include <cstdint>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "channels/shm/mapping.h"

namespace dquob::cli::netcdf {

// Errors do not name the file.
class LocalFile {
 public:
  // Refuses anything but a regular file that starts as NetCDF does, and a classic one that is cut
  // short.
  static absl::StatusOr<LocalFile> Open(const std::string& path);

  int descriptor() const { return descriptor_.get(); }
  uint64_t size() const { return size_; }

  // Fails if the file has shrunk since it was opened, so that what was read may be false zeros.
  absl::Status CheckStillWhole() const;

 private:
  Descriptor descriptor_;
  uint64_t size_ = 0;
};

}  // namespace dquob::cli::netcdf

#endif  // DQUOB_CLI_NETCDF_LOCAL_FILE_H_
