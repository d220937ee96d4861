#ifndef DQUOB_TESTS_SIMULATOR_ENV_TRACE_H_
#define DQUOB_TESTS_SIMULATOR_ENV_TRACE_H_

#include <cstdint>
#include <ostream>
#include <string>
#include <string_view>

#include "tests/simulator/env/timeline.h"

namespace dquob::sim {

// As "12.000345".
std::string InSeconds(Nanos time);

// What happened in a simulation, and when. Two that went alike have the same hash.
class Trace {
 public:
  explicit Trace(const Timeline& timeline) : timeline_(timeline) {}

  void PrintTo(std::ostream* out) { out_ = out; }

  void Note(std::string_view who, std::string_view what);
  // For what is too frequent to print.
  void Count(uint64_t value);
  // Leaves the hash as it is.
  void Print(std::string_view who, std::string_view what) const;

  uint64_t hash() const { return hash_; }

 private:
  const Timeline& timeline_;
  std::ostream* out_ = nullptr;
  uint64_t hash_ = 0;
};

}  // namespace dquob::sim

#endif  // DQUOB_TESTS_SIMULATOR_ENV_TRACE_H_
