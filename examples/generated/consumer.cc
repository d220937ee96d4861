// Receives only the high readings, and reads them with the types that flatc generated.
// Usage: generated_consumer [ENDPOINT]
#include <iostream>

#include "dquob/node.h"
#include "examples/or_exit.h"
#include "examples/reading_generated.h"

int main(int argc, char** argv) {
  auto node = OrExit(dquob::Node::Create());
  // `SELECT *` forwards the producer's own bytes, so they are still a Reading.
  auto high = OrExit(node.Subscribe(argc > 1 ? argv[1] : "tcp://127.0.0.1:7400",
                                    "SELECT * FROM readings WHERE ozone_ppb > 70"));
  dquob::Item item;
  while (!(item = OrExit(high.Next())).end()) {
    if (item.gap()) std::cerr << item.gap()->ToString() << '\n';
    if (!item.event()) continue;
    const auto* reading = item.event()->As<air::Reading>();
    std::cout << "hour " << reading->hour() << ": " << reading->ozone_ppb() << " ppb\n";
  }
  OrExit(item.end()->status);
  OrExit(node.Shutdown());
}
