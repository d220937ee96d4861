#ifndef DQUOB_STORE_MCAP_SPOOL_H_
#define DQUOB_STORE_MCAP_SPOOL_H_

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "store/mcap/output_file.h"

namespace dquob::mcap {

// Bytes that are wanted only at the end. Beyond `memory_bytes` they wait in a nameless temporary
// file, or stay in memory if there is no room for that.
class Spool {
 public:
  explicit Spool(size_t memory_bytes) : memory_bytes_(memory_bytes) {}
  Spool(const Spool&) = delete;
  Spool& operator=(const Spool&) = delete;
  ~Spool();

  void Append(std::string_view bytes);
  absl::Status CopyTo(OutputFile& out) const;

 private:
  const size_t memory_bytes_;
  std::FILE* file_ = nullptr;
  uint64_t filed_ = 0;
  std::string tail_;
};

}  // namespace dquob::mcap

#endif  // DQUOB_STORE_MCAP_SPOOL_H_
