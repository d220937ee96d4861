// Ends the program before main unless its network is loopback alone.
#include <net/if.h>

#include <string_view>

#include "base/status.h"
#include "bench/harness/side.h"

namespace dquob::bench {
namespace {

bool MustBeIsolated() {
  struct if_nameindex* const interfaces = if_nameindex();
  if (interfaces == nullptr) MustCall(-1, "listing the network interfaces");
  for (const auto* interface = interfaces; interface->if_name != nullptr; ++interface) {
    if (std::string_view(interface->if_name) == "lo") continue;
    Fail(Cat("this network has the interface ", interface->if_name,
             ", on which Fast DDS could multicast; start the program with bench/peers/isolate"));
  }
  if_freenameindex(interfaces);
  return true;
}

[[maybe_unused]] const bool kIsolated = MustBeIsolated();

}  // namespace
}  // namespace dquob::bench
