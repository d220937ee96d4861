// The HTTP server of --metrics. The build chooses exposer_prometheus.cc or exposer_absent.cc.
#ifndef DQUOB_CLI_WATCH_EXPOSER_H_
#define DQUOB_CLI_WATCH_EXPOSER_H_

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "cli/watch/series.h"

namespace dquob::cli {

class Exposer {
 public:
  using Collect = std::function<std::vector<SeriesFamily>()>;

  // Serves /metrics at the numeric `address`, such as 127.0.0.1:9400 or [::1]:0. `collect` runs on
  // the server's thread, until the destructor returns.
  static absl::StatusOr<std::unique_ptr<Exposer>> Listen(const std::string& address,
                                                         const Collect& collect);
  virtual ~Exposer() = default;

  virtual int port() const = 0;
};

}  // namespace dquob::cli

#endif  // DQUOB_CLI_WATCH_EXPOSER_H_
