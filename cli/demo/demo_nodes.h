#ifndef DQUOB_CLI_DEMO_DEMO_NODES_H_
#define DQUOB_CLI_DEMO_DEMO_NODES_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "cli/demo/atmosphere.h"
#include "dquob/item.h"
#include "dquob/node.h"
#include "dquob/parameter.h"
#include "dquob/publisher.h"
#include "dquob/subscription.h"

namespace dquob::demo {

// Two nodes joined by loopback TCP: a model that publishes the channel `atmosphere`, and a viewer
// with one subscription. One thread may play each side.
class DemoNodes {
 public:
  // The model links its actions from `actions_dir`.
  static absl::StatusOr<DemoNodes> Create(const std::string& actions_dir);

  // The model's side. After an error, the viewer gets that error too.
  absl::Status PublishSteps(int count);

  // The viewer's side.
  absl::Status Subscribe(std::string_view sql, Placement placement, const Parameters& parameters);
  absl::Status SetParameters(const Parameters& parameters);
  // Anything but an event is an error.
  absl::StatusOr<Event> NextEvent();
  void Unsubscribe();

  struct Traffic {
    uint64_t events = 0;
    uint64_t bytes = 0;
  };
  // What the model has sent to the viewer so far, by its own statistics.
  absl::StatusOr<Traffic> Sent();

 private:
  DemoNodes(Node model, Node viewer, Publisher publisher);

  Atmosphere atmosphere_;
  Node model_;
  Node viewer_;
  Publisher publisher_;
  std::optional<Subscription> subscription_;
};

}  // namespace dquob::demo

#endif  // DQUOB_CLI_DEMO_DEMO_NODES_H_
