#include "cli/netcdf/library.h"

#include <dlfcn.h>

#include "absl/status/status.h"
#include "base/status.h"
#include "cli/netcdf/netcdf_location.h"

namespace dquob::cli::netcdf {
namespace {

absl::Status CannotLoad() {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): glibc keeps the message for each thread.
  return absl::UnimplementedError(Cat("cannot load libnetcdf: ", dlerror(),
                                      "; install it (on Debian, libnetcdf-dev brings it)"));
}

absl::StatusOr<Library> LoadOnce() {
  void* handle = dlopen(DQUOB_NETCDF_FOLDER "/" DQUOB_NETCDF_NAME, RTLD_LAZY | RTLD_LOCAL);
  if (handle == nullptr) handle = dlopen(DQUOB_NETCDF_NAME, RTLD_LAZY | RTLD_LOCAL);
  if (handle == nullptr) return CannotLoad();
  Library library;
#define DQUOB_NETCDF_FIND(name)                                                        \
  library.name = reinterpret_cast<decltype(library.name)>(dlsym(handle, "nc_" #name)); \
  if (library.name == nullptr) return CannotLoad();
  DQUOB_NETCDF_FUNCTIONS(DQUOB_NETCDF_FIND)
#undef DQUOB_NETCDF_FIND
  return library;
}

}  // namespace

absl::StatusOr<const Library*> Library::Load() {
  static const absl::StatusOr<Library> kLoaded = LoadOnce();
  if (!kLoaded.ok()) return kLoaded.status();
  return &*kLoaded;
}

}  // namespace dquob::cli::netcdf
