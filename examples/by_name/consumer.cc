// Receives two fields of the high readings, and reads them by name with no generated code.
// Usage: by_name_consumer [ENDPOINT]
#include <iostream>

#include "dquob/node.h"
#include "examples/or_exit.h"

int main(int argc, char** argv) {
  auto node = OrExit(dquob::Node::Create());
  auto high =
      OrExit(node.Subscribe(argc > 1 ? argv[1] : "tcp://127.0.0.1:7400",
                            "SELECT hour, ozone_ppb AS ppb FROM readings WHERE ozone_ppb > 70"));
  dquob::Item item;
  while (!(item = OrExit(high.Next())).end()) {
    if (item.gap()) std::cerr << item.gap()->ToString() << '\n';
    if (!item.event()) continue;
    const dquob::Record& reading = item.event()->record;
    std::cout << "hour " << OrExit(reading["hour"].Get<int>()) << ": "
              << OrExit(reading["ppb"].Get<float>()) << " ppb\n";
  }
  OrExit(item.end()->status);
  OrExit(node.Shutdown());
}
