// Gives bytes in memory to the readers of files.
#ifndef DQUOB_TESTS_FUZZ_READ_H_
#define DQUOB_TESTS_FUZZ_READ_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "dquob/record.h"
#include "dquob/schema.h"

namespace dquob::fuzz {

class MemoryFile {
 public:
  // A pipe gives its content in several short reads, and holds only the first 64 KiB of it.
  enum class Kind : uint8_t { kRegular, kPipe };

  MemoryFile(std::string_view content, Kind kind);
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;
  ~MemoryFile();

  std::string path() const;

 private:
  int descriptor_ = -1;
};

// The records of tests/fuzz/seeds/NAME.json.
std::vector<Record> RecordsOf(const Schema& schema, std::string_view name);

}  // namespace dquob::fuzz

#endif  // DQUOB_TESTS_FUZZ_READ_H_
