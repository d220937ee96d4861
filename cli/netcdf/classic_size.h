// libnetcdf gives zeros for whatever lies past the end of a classic file, and does not say where a
// variable is stored. So the size that a whole file has is worked out here, from its header.
#ifndef DQUOB_CLI_NETCDF_CLASSIC_SIZE_H_
#define DQUOB_CLI_NETCDF_CLASSIC_SIZE_H_

#include <cstdint>
#include <istream>

#include "absl/status/statusor.h"

namespace dquob::cli::netcdf {

// The bytes up to the end of the last value of a CDF-1, CDF-2 or CDF-5 file, which has `size` bytes
// and is read from its start. An error if the header is damaged or cut short.
absl::StatusOr<uint64_t> ClassicSize(std::istream& file, uint64_t size);

}  // namespace dquob::cli::netcdf

#endif  // DQUOB_CLI_NETCDF_CLASSIC_SIZE_H_
