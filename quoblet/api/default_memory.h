#ifndef DQUOB_QUOBLET_API_DEFAULT_MEMORY_H_
#define DQUOB_QUOBLET_API_DEFAULT_MEMORY_H_

#include <cstddef>
#include <string>

namespace dquob {

// NodeOptions::memory_bytes for a node that is given none. `root` stands for "/" in tests.
size_t DefaultMemoryBytes(const std::string& root = "");

}  // namespace dquob

#endif  // DQUOB_QUOBLET_API_DEFAULT_MEMORY_H_
