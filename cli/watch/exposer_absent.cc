#include "cli/watch/exposer.h"

namespace dquob::cli {

absl::StatusOr<std::unique_ptr<Exposer>> Exposer::Listen(const std::string& /*address*/,
                                                         const Collect& /*collect*/) {
  return absl::UnimplementedError(
      "this dquob was built without prometheus-cpp or libmicrohttpd; install them (on Debian, "
      "prometheus-cpp-dev and libmicrohttpd-dev), "
      "and build with -Dmetrics=enabled");
}

}  // namespace dquob::cli
