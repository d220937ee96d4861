// The ways in which a case can be run.
#ifndef DQUOB_TESTS_QUERY_RUNNER_DRIVER_H_
#define DQUOB_TESTS_QUERY_RUNNER_DRIVER_H_

#include <memory>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "dquob/item.h"
#include "dquob/limits.h"
#include "dquob/parameter.h"
#include "dquob/record.h"
#include "dquob/schema.h"
#include "dquob/subscription.h"
#include "tests/query/runner/case.h"

namespace dquob {

// Runs one case.
class Driver {
 public:
  virtual ~Driver() = default;

  // Declares the channels and installs the query. Gives the type of its results.
  virtual absl::StatusOr<Schema> Start(const SqlCase& test) = 0;

  virtual absl::Status Push(const std::string& channel, const Record& record) = 0;
  virtual absl::Status SetParameters(const Parameters& changed) = 0;

  // Ends every channel, and gives the events and gaps of the results. They must end cleanly.
  virtual absl::StatusOr<std::vector<Item>> Finish() = 0;

  // Whether the query has handled each event by the time Push returns.
  virtual bool InLockStep() const = 0;
};

struct DirectOptions {
  bool optimise = true;
  // Gives each input only what it needs, as another node may: its events, columns and cuts.
  bool push_down = false;
  int relays = 0;             // Between that node and the query.
  size_t* annexes = nullptr;  // If set, counts the events that come with one.
  Limits limits;
};

// Calls Compile, and then the predicates and filters.
std::unique_ptr<Driver> MakeDirectDriver(DirectOptions options);

// Publishes on one Node and subscribes from another, over inproc://.
std::unique_ptr<Driver> MakeNodeDriver(Placement placement);

}  // namespace dquob

#endif  // DQUOB_TESTS_QUERY_RUNNER_DRIVER_H_
