// A side is one half of a ratio: the product or a baseline, run once for about a given time.
#ifndef DQUOB_BENCH_HARNESS_SIDE_H_
#define DQUOB_BENCH_HARNESS_SIDE_H_

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace dquob::bench {

using Numbers = std::map<std::string, double, std::less<>>;

// The side's settings, with the command line's values in place of the defaults.
class Settings {
 public:
  explicit Settings(Numbers numbers) : numbers_(std::move(numbers)) {}

  // How long the timed part should last.
  double seconds() const { return numbers_.at("seconds"); }
  size_t operator[](const std::string& name) const { return numbers_.at(name); }

 private:
  Numbers numbers_;
};

struct Side {
  std::string name;
  std::string summary;
  Numbers defaults;  // Of every setting but `seconds`, which all sides have.
  // Gives its figures by name, or does not return if a result was wrong. No thread exists yet when
  // it is called, so it may fork.
  Numbers (*run)(const Settings& settings);
};

// Adds a side to the program. Define one at namespace scope.
struct Registration {
  explicit Registration(Side side);
};

// The figures of a run that handled `events` in `seconds`.
Numbers Rates(uint64_t events, size_t bytes_each, double seconds);

// Ends the program at once, as if the side had returned `figures`.
[[noreturn]] void Finish(const Numbers& figures);

// For a side with many nodes, each of which has a few descriptors of its own.
void RaiseDescriptorLimit();

// On a clock that all the machine's processes share.
inline double NowSeconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

// Makes the compiler assume that what `data` points to, and all other memory, is read and changed.
inline void Clobber(const void* data) { asm volatile("" : : "r"(data) : "memory"); }

// A run that meets any error has no figure to give, so these print it and exit.
[[noreturn]] void Fail(std::string_view problem);

inline void Must(const absl::Status& status) {
  if (!status.ok()) Fail(status.ToString());
}

template <typename T>
T Must(absl::StatusOr<T> result) {
  Must(result.status());
  return *std::move(result);
}

// For a system call: fails with errno if `result` is negative.
int64_t MustCall(int64_t result, std::string_view call);

}  // namespace dquob::bench

#endif  // DQUOB_BENCH_HARNESS_SIDE_H_
