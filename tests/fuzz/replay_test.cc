// Runs the fuzz targets on their seeds, and on the inputs that have shown a fault. A target aborts
// if an input breaks a promise.
#include <filesystem>
#include <string>
#include <vector>

#include "gtest/gtest.h"
#include "tests/fuzz/support.h"
#include "tests/fuzz/target.h"

namespace dquob::fuzz {
namespace {

TEST(FuzzReplay, EverySeedKeepsItsTargetsPromises) {
  ASSERT_FALSE(Targets().empty());
  for (const auto& [name, target] : Targets()) {
    const std::vector<std::string> seeds = target.seeds();
    EXPECT_FALSE(seeds.empty()) << name;
    for (const std::string& seed : seeds) target.run(seed);
  }
}

TEST(FuzzReplay, NoFaultComesBack) {
  for (const auto& folder : std::filesystem::directory_iterator("tests/fuzz/found")) {
    const auto target = Targets().find(folder.path().filename());
    ASSERT_NE(target, Targets().end()) << folder.path() << " is not named for a target";
    for (const auto& file : std::filesystem::directory_iterator(folder)) {
      target->second.run(FileContent(file.path()));
    }
  }
}

}  // namespace
}  // namespace dquob::fuzz
