// libnetcdf, loaded when the first file is opened. It needs some forty other libraries, and linking
// it would have every command load them all.
#ifndef DQUOB_CLI_NETCDF_LIBRARY_H_
#define DQUOB_CLI_NETCDF_LIBRARY_H_

#include <netcdf.h>

#include "absl/status/statusor.h"

// Each is the name of a function without its "nc_".
// clang-format off
#define DQUOB_NETCDF_FUNCTIONS(X)                                                         \
  X(open) X(close) X(strerror) X(inq_grps) X(inq_grpname) X(inq_dimids) X(inq_unlimdims)  \
  X(inq_dim) X(inq_varids) X(inq_var) X(inq_var_chunking) X(inq_user_type) X(inq_attname) \
  X(inq_att) X(get_att) X(get_vara) X(free_string) X(set_var_chunk_cache)
// clang-format on

namespace dquob::cli::netcdf {

struct Library {
  // It stays loaded.
  static absl::StatusOr<const Library*> Load();

// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a member.
#define DQUOB_NETCDF_MEMBER(name) decltype(&nc_##name) name = nullptr;
  DQUOB_NETCDF_FUNCTIONS(DQUOB_NETCDF_MEMBER)
#undef DQUOB_NETCDF_MEMBER
};

}  // namespace dquob::cli::netcdf

#endif  // DQUOB_CLI_NETCDF_LIBRARY_H_
