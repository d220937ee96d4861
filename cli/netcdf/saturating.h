// Arithmetic on the sizes that a file states. A result that is too large is UINT64_MAX.
#ifndef DQUOB_CLI_NETCDF_SATURATING_H_
#define DQUOB_CLI_NETCDF_SATURATING_H_

#include <cstdint>

namespace dquob::cli::netcdf {

inline uint64_t Sum(uint64_t a, uint64_t b) { return a > UINT64_MAX - b ? UINT64_MAX : a + b; }

inline uint64_t Product(uint64_t a, uint64_t b) {
  return b != 0 && a > UINT64_MAX / b ? UINT64_MAX : a * b;
}

}  // namespace dquob::cli::netcdf

#endif  // DQUOB_CLI_NETCDF_SATURATING_H_
