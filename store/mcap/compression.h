#ifndef DQUOB_STORE_MCAP_COMPRESSION_H_
#define DQUOB_STORE_MCAP_COMPRESSION_H_

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace dquob::mcap {

inline constexpr std::string_view kZstd = "zstd";
inline constexpr std::string_view kLz4 = "lz4";

// Packs and unpacks chunks. A result is valid until the next call.
class Codec {
 public:
  Codec();
  ~Codec();

  absl::StatusOr<std::string_view> PackZstd(std::string_view plain);

  // `packed` is untrusted, and must give exactly `size` bytes. Memory is taken as they appear, so a
  // false size costs nothing. An empty `compression` is none.
  absl::StatusOr<std::string_view> Unpack(std::string_view compression, std::string_view packed,
                                          uint64_t size);

 private:
  struct Contexts;

  const std::unique_ptr<Contexts> contexts_;
  std::string result_;
};

}  // namespace dquob::mcap

#endif  // DQUOB_STORE_MCAP_COMPRESSION_H_
