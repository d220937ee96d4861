// Prints the results of a query, having first checked that a plug-in in ./actions runs.
// Usage: reader SQL ENDPOINT
#include <cstdlib>
#include <iostream>
#include <utility>

#include "dquob/node.h"
#include "dquob/record_builder.h"

namespace {

void Check(const absl::Status& status) {
  if (status.ok()) return;
  std::cerr << status << '\n';
  std::_Exit(1);
}

template <typename T>
T Check(absl::StatusOr<T> result) {
  Check(result.status());
  return *std::move(result);
}

void CheckPlugin(dquob::Node& node) {
  const auto schema = Check(dquob::Schema::FromText("table Gas { parts: [float]; }"));
  auto gas = Check(node.Advertise("gas", schema));
  auto scaled = Check(node.Subscribe("CREATE RULE ppb IF SELECT * FROM gas THEN FUNC ppm2ppb"));
  Check(gas.Publish(Check(dquob::RecordBuilder(schema).Set("parts", {0.5F}).Finish())));
  Check(gas.Close());
  dquob::Item item;
  while (!item.event() && !item.end()) item = Check(scaled.Next());
  if (!item.event() || item.event()->record.ToJson() != R"({"parts":[500.0]})") {
    Check(absl::InternalError("the plug-in did not scale the event"));
  }
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  auto node = Check(dquob::Node::Create({.actions_dir = "actions"}));
  CheckPlugin(node);
  auto results =
      Check(node.Subscribe(argv[1], {.from = {argv[2]}, .timeout = absl::InfiniteDuration()}));
  dquob::Item item;
  while (!(item = Check(results.Next())).end()) {
    if (item.event()) std::cout << item.event()->record.ToJson() << '\n';
  }
  Check(item.end()->status);
  Check(node.Shutdown());
}
