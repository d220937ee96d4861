#include "cli/netcdf/classic_size.h"

#include <algorithm>
#include <array>
#include <vector>

#include "base/status.h"
#include "cli/netcdf/saturating.h"

namespace dquob::cli::netcdf {
namespace {

enum ListTag : uint8_t { kDimensions = 10, kVariables = 11, kAttributes = 12 };
// libnetcdf copies names into buffers of this size, and lists of dimensions into ones of that.
constexpr uint64_t kLongestName = 256;
constexpr uint64_t kMostAxes = 1024;

uint64_t Padded(uint64_t bytes) { return Sum(bytes, 3) & ~uint64_t{3}; }

// After a fault, everything reads as 0.
class ClassicHeader {
 public:
  ClassicHeader(std::istream& file, uint64_t size)
      : file_(file), left_(size), version_(Number(4) & 0xFF) {}

  bool ok() const { return ok_; }
  void Require(bool condition) { ok_ = ok_ && condition; }

  uint64_t Count() { return Number(version_ == 5 ? 8 : 4); }
  uint64_t Offset() { return Number(version_ == 1 ? 4 : 8); }
  bool IsUnknown(uint64_t count) const {
    return count == (version_ == 5 ? UINT64_MAX : UINT32_MAX);
  }

  uint64_t ListLength(ListTag tag) {
    const uint64_t found = Number(4);
    const uint64_t length = Count();
    Require(found == tag || (found == 0 && length == 0));
    return length;
  }

  uint64_t TypeSize() {
    constexpr std::array<uint8_t, 12> kSizes = {0, 1, 1, 2, 4, 4, 8, 1, 2, 4, 8, 8};
    const uint64_t type = Number(4);
    Require(type > 0 && type < (version_ == 5 ? kSizes.size() : 7));
    return ok_ ? kSizes[type] : 0;
  }

  void SkipName() {
    const uint64_t length = Count();
    Require(length <= kLongestName);
    Skip(Padded(length));
  }

  void SkipAttributes() {
    for (uint64_t count = ListLength(kAttributes); count > 0 && ok_; --count) {
      SkipName();
      const uint64_t size = TypeSize();
      Skip(Padded(Product(size, Count())));
    }
  }

 private:
  bool Take(uint64_t bytes) {
    Require(bytes <= left_ && file_.good());
    if (ok_) left_ -= bytes;
    return ok_;
  }

  void Skip(uint64_t bytes) {
    if (Take(bytes)) file_.ignore(static_cast<std::streamsize>(bytes));
  }

  uint64_t Number(int bytes) {
    uint64_t number = 0;
    if (!Take(bytes)) return 0;
    while (bytes-- > 0) number = number << 8 | static_cast<uint8_t>(file_.get());
    return number;
  }

  std::istream& file_;
  uint64_t left_;
  bool ok_ = true;
  const uint64_t version_;
};

// Where a variable's values are. For a record variable, those of the first record.
struct Stretch {
  uint64_t begin = 0;
  uint64_t bytes = 1;
  bool is_in_records = false;
};

Stretch ReadStretch(ClassicHeader& header, const std::vector<uint64_t>& lengths) {
  Stretch stretch;
  header.SkipName();
  const uint64_t rank = header.Count();
  header.Require(rank <= kMostAxes);
  for (uint64_t axis = 0; axis < rank && header.ok(); ++axis) {
    const uint64_t dimension = header.Count();
    header.Require(dimension < lengths.size());
    if (!header.ok()) break;
    // The record dimension is the one with no length.
    stretch.is_in_records |= lengths[dimension] == 0;
    stretch.bytes = Product(stretch.bytes, std::max<uint64_t>(lengths[dimension], 1));
  }
  header.SkipAttributes();
  stretch.bytes = Product(stretch.bytes, header.TypeSize());
  header.Count();  // The stated size, which is wrong for a variable of 4 GiB or more.
  stretch.begin = header.Offset();
  return stretch;
}

}  // namespace

absl::StatusOr<uint64_t> ClassicSize(std::istream& file, uint64_t size) {
  ClassicHeader header(file, size);
  const uint64_t records = header.Count();
  std::vector<uint64_t> lengths;
  for (uint64_t count = header.ListLength(kDimensions); count > 0 && header.ok(); --count) {
    header.SkipName();
    lengths.push_back(header.Count());
  }
  header.SkipAttributes();
  std::vector<Stretch> stretches;
  for (uint64_t count = header.ListLength(kVariables); count > 0 && header.ok(); --count) {
    stretches.push_back(ReadStretch(header, lengths));
  }
  if (!header.ok()) return Invalid("its NetCDF header is damaged or cut short");
  if (header.IsUnknown(records)) {
    return Invalid("its writer did not finish it: the header has no count of records");
  }

  // A lone record variable is not padded.
  const bool is_lone = std::ranges::count_if(stretches, &Stretch::is_in_records) == 1;
  uint64_t record_bytes = 0;
  for (const Stretch& stretch : stretches) {
    if (!stretch.is_in_records) continue;
    record_bytes = Sum(record_bytes, is_lone ? stretch.bytes : Padded(stretch.bytes));
  }
  uint64_t end = 0;
  for (const Stretch& stretch : stretches) {
    if (stretch.is_in_records && records == 0) continue;
    const uint64_t earlier = stretch.is_in_records ? Product(records - 1, record_bytes) : 0;
    end = std::max(end, Sum(Sum(stretch.begin, earlier), stretch.bytes));
  }
  return end;
}

}  // namespace dquob::cli::netcdf
