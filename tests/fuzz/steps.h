// An input as a series of steps, each a letter, a 16-bit length and that many bytes.
#ifndef DQUOB_TESTS_FUZZ_STEPS_H_
#define DQUOB_TESTS_FUZZ_STEPS_H_

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "schemas/access.h"
#include "tests/fuzz/support.h"

namespace dquob::fuzz {

inline void ForEachStep(std::string_view input,
                        const std::function<void(char step, std::string_view bytes)>& take) {
  constexpr int kMaxSteps = 64;
  for (int steps = 0; steps < kMaxSteps && input.size() >= 3; ++steps) {
    const std::string_view bytes = input.substr(3, Load<uint16_t>(BytesOf(input).data() + 1));
    take(input[0], bytes);
    input.remove_prefix(3 + bytes.size());
  }
}

inline std::string SpellStep(char step, std::string_view bytes = {}) {
  return std::string{step, static_cast<char>(bytes.size()), static_cast<char>(bytes.size() >> 8)} +
         std::string(bytes);
}

}  // namespace dquob::fuzz

#endif  // DQUOB_TESTS_FUZZ_STEPS_H_
