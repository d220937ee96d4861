#include "tests/simulator/env/trace.h"

#include <chrono>

#include "absl/strings/str_format.h"
#include "tests/simulator/env/dice.h"

namespace dquob::sim {

std::string InSeconds(Nanos time) {
  return absl::StrFormat("%.6f", std::chrono::duration<double>(time).count());
}

void Trace::Note(std::string_view who, std::string_view what) {
  Count(Dice(Dice(0, who).Next(), what).Next());
  Print(who, what);
}

void Trace::Count(uint64_t value) {
  hash_ = Dice(Dice(hash_ + value).Next() + static_cast<uint64_t>(timeline_.now().count())).Next();
}

void Trace::Print(std::string_view who, std::string_view what) const {
  if (out_ == nullptr) return;
  *out_ << absl::StrFormat("%11s  ", InSeconds(timeline_.now())) << who << ": " << what << '\n'
        << std::flush;
}

}  // namespace dquob::sim
