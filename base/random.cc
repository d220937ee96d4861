#include "base/random.h"

#include <sys/random.h>

#include <random>

namespace dquob {

uint64_t RandomId() {
  // A std::random_device may need a descriptor, and throws if there is none.
  if (uint64_t id = 0; getentropy(&id, sizeof(id)) == 0) return id | 1;
  std::random_device device;
  return (uint64_t{device()} << 32 | device()) | 1;
}

}  // namespace dquob
