#include "base/random.h"

#include <random>

namespace dquob {

uint64_t RandomId() {
  std::random_device device;
  return (uint64_t{device()} << 32 | device()) | 1;
}

}  // namespace dquob
