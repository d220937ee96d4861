#ifndef DQUOB_STORE_MCAP_OUTPUT_FILE_H_
#define DQUOB_STORE_MCAP_OUTPUT_FILE_H_

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace dquob::mcap {

// A file or pipe that is only appended to, with no buffer. Errors name it.
class OutputFile {
 public:
  // `path` may be "-" for standard output.
  static absl::StatusOr<std::unique_ptr<OutputFile>> Create(const std::string& path,
                                                            bool overwrite);
  // The error that Create is likely to give. It changes nothing.
  static absl::Status Check(const std::string& path, bool overwrite);

  OutputFile(int descriptor, std::string name) : descriptor_(descriptor), name_(std::move(name)) {}
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  absl::Status Write(std::string_view bytes);
  // May be called while another thread writes.
  absl::Status Sync() const;

  uint64_t size() const { return size_; }
  // Of what was written since the last call.
  uint32_t TakeCrc() { return std::exchange(crc_, 0); }

 private:
  absl::Status Failure() const;

  const int descriptor_;
  const std::string name_;
  uint64_t size_ = 0;
  uint32_t crc_ = 0;
};

}  // namespace dquob::mcap

#endif  // DQUOB_STORE_MCAP_OUTPUT_FILE_H_
