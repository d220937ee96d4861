// What is fuzzed. libFuzzer drives a target in fuzzer.cc, and replay_test.cc does without it.
#ifndef DQUOB_TESTS_FUZZ_TARGET_H_
#define DQUOB_TESTS_FUZZ_TARGET_H_

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace dquob::fuzz {

// Both functions need the project's root as the working directory.
struct Target {
  // Takes any bytes. Aborts if they break a promise.
  void (*run)(std::string_view input);
  std::vector<std::string> (*seeds)();
};

// By name, those that are linked in.
inline std::map<std::string, Target>& Targets() {
  static std::map<std::string, Target> targets;
  return targets;
}

// Define one at namespace scope.
struct Registration {
  Registration(const std::string& name, Target target) { Targets().emplace(name, target); }
};

}  // namespace dquob::fuzz

#endif  // DQUOB_TESTS_FUZZ_TARGET_H_
