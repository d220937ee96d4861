#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_format.h"
#include "base/status.h"
#include "cli/demo/atmosphere.h"
#include "cli/demo/demo_nodes.h"
#include "cli/demo/scenes.h"
#include "cli/io/console.h"
#include "cli/io/format.h"
#include "dquob/item.h"
#include "dquob/parameter.h"
#include "dquob/subscription.h"

namespace dquob::demo {
namespace {

constexpr std::string_view kRule = R"(CREATE RULE region ON atmosphere IF
  SELECT timestep,
    reshape(ozone, levels, latitudes, longitudes)[30:, $south:$north, :] AS ozone
  FROM atmosphere WHERE timestep % 12 = 0
THEN FUNC ppm2ppb)";

constexpr int kDaysInEachRegion = 3;

struct Region {
  const char* name;
  // Rows of the grid, half-open.
  int64_t south;
  int64_t north;

  Parameters AsParameters() const { return {{"south", south}, {"north", north}}; }
};

constexpr Region kTropics = {"tropics", 12, 20};
constexpr Region kAntarctic = {"Antarctic", 0, 4};

std::string Latitude(int64_t row) {
  const double degrees = Atmosphere::EdgeLatitude(static_cast<double>(row));
  return absl::StrFormat("%g%c", std::abs(degrees), degrees < 0 ? 'S' : 'N');
}

absl::Status ShowDays(DemoNodes& nodes, const Region& region) {
  DQUOB_RETURN_IF_ERROR(cli::Print(
      absl::StrFormat("   $south = %d, $north = %d: the %s, %s to %s\n", region.south, region.north,
                      region.name, Latitude(region.south), Latitude(region.north))));
  for (int day = 0; day < kDaysInEachRegion; ++day) {
    DQUOB_RETURN_IF_ERROR(nodes.PublishSteps(Atmosphere::kStepsPerDay));
    DQUOB_ASSIGN_OR_RETURN(const Event event, nodes.NextEvent());
    DQUOB_ASSIGN_OR_RETURN(const int timestep, event.record["timestep"].Get<int>());
    DQUOB_ASSIGN_OR_RETURN(const auto ppb, event.record["ozone"].Get<std::span<const float>>());
    if (ppb.empty()) return absl::InternalError("the region is empty");
    const auto [least, most] = std::ranges::minmax(ppb);
    DQUOB_RETURN_IF_ERROR(cli::Print(absl::StrFormat(
        "     day %d: %s gridpoints in %s, ozone %.0f to %.0f ppb, mean %.0f\n",
        timestep / Atmosphere::kStepsPerDay, cli::FormatCount(ppb.size()),
        FormatBytes(event.record.bytes().size()), least, most,
        std::accumulate(ppb.begin(), ppb.end(), 0.0) / static_cast<double>(ppb.size()))));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status ShowRegion(const std::string& actions_dir) {
  DQUOB_RETURN_IF_ERROR(
      cli::Print(Cat("2. The viewer puts a rule into the running model: a region of the upper\n"
                     "   stratosphere, once a day, converted by a dynamically linked action.\n\n",
                     cli::Indented(kRule, 5), "\n")));
  DQUOB_ASSIGN_OR_RETURN(DemoNodes nodes, DemoNodes::Create(actions_dir));
  DQUOB_RETURN_IF_ERROR(nodes.PublishSteps(Atmosphere::kStepsPerDay));
  DQUOB_RETURN_IF_ERROR(nodes.Subscribe(kRule, Placement::kSource, kTropics.AsParameters()));
  DQUOB_RETURN_IF_ERROR(ShowDays(nodes, kTropics));
  DQUOB_RETURN_IF_ERROR(nodes.SetParameters(kAntarctic.AsParameters()));
  DQUOB_RETURN_IF_ERROR(ShowDays(nodes, kAntarctic));

  DQUOB_ASSIGN_OR_RETURN(const DemoNodes::Traffic sent, nodes.Sent());
  return cli::Print(Cat("\n   The region moved while the model ran. In all, ",
                        cli::Counted(sent.events, "event"), " and ", FormatBytes(sent.bytes),
                        " crossed the link.\n"));
}

}  // namespace dquob::demo
