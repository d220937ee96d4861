#include "cli/netcdf/file.h"

namespace dquob::cli::netcdf {

absl::StatusOr<std::unique_ptr<File>> File::Open(int /*descriptor*/) {
  return absl::UnimplementedError(
      "this dquob was built without libnetcdf; install it (on Debian, libnetcdf-dev), and build "
      "with -Dnetcdf=enabled");
}

}  // namespace dquob::cli::netcdf
