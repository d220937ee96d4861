#ifndef DQUOB_STORE_MCAP_FILE_WRITER_H_
#define DQUOB_STORE_MCAP_FILE_WRITER_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "dquob/recording.h"
#include "store/mcap/compression.h"
#include "store/mcap/output_file.h"
#include "store/mcap/records.h"
#include "store/mcap/spool.h"

namespace dquob::mcap {

// Lays out an MCAP file: its chunks, indexes, summary and checksums. After an error it must not be
// used again.
class FileWriter {
 public:
  // `out` must outlive it.
  FileWriter(OutputFile& out, bool compress) : out_(out), compress_(compress) {}

  absl::Status WriteHeader();
  // Gives the channel's id. They count from 1.
  absl::StatusOr<uint16_t> WriteChannel(const Topic& topic);

  // The open chunk's records, to which notes may be appended.
  std::string& chunk();
  void AddMessage(const MessageHead& head, std::string_view data);
  // Has the open chunk read whatever the time range.
  void ReadAlways() { read_always_ = true; }
  size_t chunk_bytes() const { return records_.size(); }
  // How many have been written.
  uint64_t chunk_count() const { return chunk_count_; }

  // Does nothing if it is empty.
  absl::Status WriteChunk();
  // Writes the open chunk, and all that follows the data.
  absl::Status Finish();

 private:
  // The least and greatest log time of some messages; both 0 if there are none.
  struct Times {
    void Add(uint64_t time);

    uint64_t count = 0;
    uint64_t least = 0;
    uint64_t greatest = 0;
  };

  std::string Statistics() const;

  OutputFile& out_;
  const bool compress_;
  Codec codec_;

  std::string records_;
  std::map<uint16_t, std::string> message_indexes_;  // By channel.
  Times chunk_times_;
  bool read_always_ = false;

  std::map<std::pair<std::string, std::string>, uint16_t> schema_ids_;  // By name and content.
  std::string schemas_;
  std::string channels_;
  Spool chunk_indexes_{size_t{64} << 10};
  std::map<uint16_t, uint64_t> message_counts_;  // For every channel.
  Times file_times_;
  uint64_t chunk_count_ = 0;
};

}  // namespace dquob::mcap

#endif  // DQUOB_STORE_MCAP_FILE_WRITER_H_
