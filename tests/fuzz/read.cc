#include "tests/fuzz/read.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <utility>

#include "base/status.h"
#include "schemas/formats/text/reader.h"
#include "tests/fuzz/support.h"

namespace dquob::fuzz {

MemoryFile::MemoryFile(std::string_view content, Kind kind) {
  if (kind == Kind::kRegular) {
    descriptor_ = memfd_create("input", MFD_CLOEXEC);
    Require(std::cmp_equal(write(descriptor_, content.data(), content.size()), content.size()),
            "a file can be made in memory");
    return;
  }
  // With O_DIRECT, each write is read apart from the others. A pipe holds 16 of them.
  constexpr size_t kPackets = 16;
  std::array<int, 2> ends{};
  Require(pipe2(ends.data(), O_CLOEXEC | O_DIRECT | O_NONBLOCK) == 0, "a pipe can be made");
  const size_t packet = std::min<size_t>(content.size() / kPackets + 1, PIPE_BUF);
  for (size_t at = 0; at < content.size(); at += packet) {
    if (write(ends[1], content.data() + at, std::min(packet, content.size() - at)) < 0) break;
  }
  close(ends[1]);
  descriptor_ = ends[0];
}

MemoryFile::~MemoryFile() { close(descriptor_); }

std::string MemoryFile::path() const { return Cat("/dev/fd/", descriptor_); }

std::vector<Record> RecordsOf(const Schema& schema, std::string_view name) {
  const auto reader =
      Required(RecordReader::Open(Cat("tests/fuzz/seeds/", name, ".json"), {.schema = schema}));
  std::vector<Record> records;
  for (Bytes bytes; !(bytes = Required(reader->Next())).empty();) {
    records.push_back(Required(Record::Copy(schema, bytes)));
  }
  return records;
}

}  // namespace dquob::fuzz
