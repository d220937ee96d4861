#ifndef DQUOB_CLI_DEMO_ATMOSPHERE_H_
#define DQUOB_CLI_DEMO_ATMOSPHERE_H_

#include <vector>

#include "absl/status/statusor.h"
#include "dquob/buffer.h"
#include "dquob/schema.h"

namespace dquob::demo {

// A toy model of ozone from the start of the southern spring. Westerly winds carry it round the
// globe, while chemistry draws it towards a balance that has a planetary wave and a deepening
// Antarctic hole. The values are plausible, and no more than that.
class Atmosphere {
 public:
  static constexpr int kLevels = 37;
  static constexpr int kLatitudes = 32;
  static constexpr int kLongitudes = 64;
  static constexpr int kStepsPerDay = 12;
  static constexpr double kKilometresPerLevel = 1.3;

  // The southern edge of a row of the grid, in degrees north.
  static constexpr double EdgeLatitude(double row) { return -90 + row * 180 / kLatitudes; }

  static absl::StatusOr<Schema> GridSchema();

  Atmosphere();

  // The present state as a `Grid` of atmosphere.fbs. The model then moves on a step.
  Buffer Step();

 private:
  // Winds and chemistry act for one step; `relaxation` is the share of the way to the balance.
  void Evolve(float relaxation);

  int timestep_ = 0;
  std::vector<float> ppm_;
};

}  // namespace dquob::demo

#endif  // DQUOB_CLI_DEMO_ATMOSPHERE_H_
