// An open NetCDF file. Only file_library.cc and library.h know libnetcdf.
#ifndef DQUOB_CLI_NETCDF_FILE_H_
#define DQUOB_CLI_NETCDF_FILE_H_

#include <cstddef>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "schemas/model.h"

namespace dquob::cli::netcdf {

struct Attribute {
  BaseType type = BaseType::kString;
  std::string text;
  std::vector<long double> numbers;  // This type holds every 64-bit integer.
};

// A name inside a group starts with the group's path, as in "forecast/wind".
struct Dimension {
  std::string name;
  size_t length = 0;
  bool is_unlimited = false;
};

struct Variable {
  std::string name;
  // A number, kString, or kNone for a compound, ragged or opaque type. Characters are kUint8.
  BaseType type = BaseType::kNone;
  bool is_characters = false;
  std::vector<size_t> dimensions;  // Into Contents::dimensions.
  std::map<std::string, Attribute, std::less<>> attributes;
  std::vector<size_t> chunk;  // The lengths of its chunks, if it is stored in chunks.
  int group_id = 0;
  int id = 0;

  // Null, or empty, if it has no such attribute.
  const Attribute* Find(std::string_view attribute) const {
    const auto found = attributes.find(attribute);
    return found == attributes.end() ? nullptr : &found->second;
  }
  std::string Text(std::string_view attribute) const {
    const Attribute* found = Find(attribute);
    return found == nullptr ? "" : found->text;
  }
};

struct Contents {
  std::vector<Dimension> dimensions;
  std::vector<Variable> variables;
};

// A box of a variable's cells.
struct Box {
  std::vector<size_t> start;
  std::vector<size_t> count;
};

// libnetcdf is not thread-safe, so one thread uses all the files. Errors do not name the file.
class File {
 public:
  // Opens the regular file that `descriptor` has open, which must outlive the result.
  // Unimplemented if there is no libnetcdf.
  static absl::StatusOr<std::unique_ptr<File>> Open(int descriptor);
  virtual ~File() = default;

  virtual const Contents& contents() const = 0;

  // These fill `cells`, row-major, which must have the box's size.
  virtual absl::Status Read(const Variable& variable, const Box& box, void* cells) = 0;
  virtual absl::Status ReadStrings(const Variable& variable, const Box& box,
                                   std::span<std::string> cells) = 0;

  // Lets the library keep up to `bytes` of the variable's unpacked chunks, `chunks` in number.
  virtual absl::Status CacheChunks(const Variable& variable, size_t bytes, size_t chunks) = 0;
};

}  // namespace dquob::cli::netcdf

#endif  // DQUOB_CLI_NETCDF_FILE_H_
