// HDF5 crashes, or never returns, on some damage to the parts of a file that have no checksum. So a
// child process opens the file first.
#ifndef DQUOB_CLI_NETCDF_TRIAL_H_
#define DQUOB_CLI_NETCDF_TRIAL_H_

#include <functional>

#include "absl/status/status.h"

namespace dquob::cli::netcdf {

// Runs `opening` in a child, and fails if that is killed or uses 20 s of processor time. It must
// need no other thread. If no child can be started, the trial is passed.
absl::Status TryInChild(const std::function<void()>& opening);

}  // namespace dquob::cli::netcdf

#endif  // DQUOB_CLI_NETCDF_TRIAL_H_
