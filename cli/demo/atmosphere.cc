#include "cli/demo/atmosphere.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <numbers>

#include "absl/status/statusor.h"
#include "cli/demo/atmosphere_bfbs_generated.h"
#include "cli/demo/atmosphere_generated.h"
#include "dquob/buffer.h"
#include "dquob/schema.h"
#include "flatbuffers/flatbuffers.h"

namespace dquob::demo {
namespace {

constexpr double kPi = std::numbers::pi;
constexpr float kRelaxationPerStep = 0.03F;
constexpr double kWavePeriodDays = 16;
constexpr double kHoleDeepestDay = 35;

double Bell(double x, double centre, double width) {
  const double distance = (x - centre) / width;
  return std::exp(-distance * distance / 2);
}

// The zonal mean that chemistry tends to: about 10 ppm at 32 km over the equator, and half that
// over the poles.
double BalancePpm(double kilometres, double latitude, double day) {
  const double sunlight = std::cos(latitude * kPi / 180);
  const double layer = (5 + 5 * sunlight) * Bell(kilometres, 32, kilometres < 32 ? 7 : 11);
  const double hole =
      0.9 * Bell(latitude, -90, 20) * Bell(kilometres, 18, 5) * Bell(day, kHoleDeepestDay, 25);
  return 0.03 + layer * (1 - hole);
}

// How strong the polar night jets are, from 0 to 1.
double Jet(double kilometres, double latitude) {
  return Bell(std::abs(latitude), 58, 15) * Bell(kilometres, 40, 18);
}

}  // namespace

absl::StatusOr<Schema> Atmosphere::GridSchema() {
  return Schema::FromBinary({GridBinarySchema::data(), GridBinarySchema::size()});
}

Atmosphere::Atmosphere() : ppm_(size_t{kLevels} * kLatitudes * kLongitudes) { Evolve(1); }

Buffer Atmosphere::Step() {
  flatbuffers::FlatBufferBuilder builder(ppm_.size() * sizeof(float) + 128);
  builder.Finish(CreateGridDirect(builder, timestep_, kLevels, kLatitudes, kLongitudes, &ppm_));
  ++timestep_;
  Evolve(kRelaxationPerStep);
  return Buffer::Own(builder.Release());
}

void Atmosphere::Evolve(float relaxation) {
  const double day = static_cast<double>(timestep_) / kStepsPerDay;
  std::array<float, kLongitudes> wave;
  for (int x = 0; x < kLongitudes; ++x) {
    const double turns = static_cast<double>(x) / kLongitudes - day / kWavePeriodDays;
    wave[x] = static_cast<float>(std::sin(2 * kPi * turns));
  }
  float* ring = ppm_.data();
  for (int level = 0; level < kLevels; ++level) {
    for (int row = 0; row < kLatitudes; ++row, ring += kLongitudes) {
      const double kilometres = level * kKilometresPerLevel;
      const double latitude = EdgeLatitude(row + 0.5);
      const auto balance = static_cast<float>(BalancePpm(kilometres, latitude, day));
      const auto jet = static_cast<float>(Jet(kilometres, latitude));
      // Upwind advection is stable while the wind moves less than one cell a step.
      const float cells_per_step = 0.1F + 0.8F * jet;
      std::array<float, kLongitudes> upwind;
      std::rotate_copy(ring, ring + kLongitudes - 1, ring + kLongitudes, upwind.begin());
      for (int x = 0; x < kLongitudes; ++x) {
        const float carried = ring[x] + cells_per_step * (upwind[x] - ring[x]);
        ring[x] = carried + relaxation * (balance * (1 + 0.25F * jet * wave[x]) - carried);
      }
    }
  }
}

}  // namespace dquob::demo
