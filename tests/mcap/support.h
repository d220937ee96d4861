// Recordings for tests, and what they hold as text that is easy to compare.
#ifndef DQUOB_TESTS_MCAP_SUPPORT_H_
#define DQUOB_TESTS_MCAP_SUPPORT_H_

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "dquob/recording.h"

namespace dquob::mcap {

// A path in a folder that is removed with it.
class TempPath {
 public:
  TempPath();
  explicit TempPath(std::string_view content) : TempPath() { Set(content); }
  TempPath(const TempPath&) = delete;
  TempPath& operator=(const TempPath&) = delete;
  ~TempPath();

  const std::string& str() const { return path_; }
  void Set(std::string_view content) const;

 private:
  std::string path_;
};

std::string ContentOf(const std::string& path);

// All that there is to an item.
std::string Describe(const Item& item);

// A sample whose step and sequence number are `n`.
Event SampleAt(int64_t time_ns, int64_t n);

using Streams = std::map<std::string, std::vector<std::string>>;  // Described, by topic.

struct Reading {
  Streams streams;
  std::vector<RecordedItem> items;  // As they came.
  std::string warnings;
  bool damaged = false;
};

absl::StatusOr<Reading> ReadAll(const std::string& path, RecordingReaderOptions options = {});

}  // namespace dquob::mcap

#endif  // DQUOB_TESTS_MCAP_SUPPORT_H_
