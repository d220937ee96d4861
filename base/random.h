#ifndef DQUOB_BASE_RANDOM_H_
#define DQUOB_BASE_RANDOM_H_

#include <cstdint>

namespace dquob {

// A random number that differs between processes, and is never zero.
uint64_t RandomId();

}  // namespace dquob

#endif  // DQUOB_BASE_RANDOM_H_
