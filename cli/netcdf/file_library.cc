#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "base/status.h"
#include "cli/netcdf/file.h"
#include "cli/netcdf/library.h"
#include "cli/netcdf/numbers.h"
#include "cli/netcdf/trial.h"

namespace dquob::cli::netcdf {
namespace {

using NameBuffer = std::array<char, NC_MAX_NAME + 1>;

// By nc_type.
constexpr std::array<BaseType, NC_MAX_ATOMIC_TYPE + 1> kAtomicTypes = {
    BaseType::kNone,  BaseType::kInt8,   BaseType::kUint8, BaseType::kInt16,  BaseType::kInt32,
    BaseType::kFloat, BaseType::kDouble, BaseType::kUint8, BaseType::kUint16, BaseType::kUint32,
    BaseType::kInt64, BaseType::kUint64, BaseType::kString};
// No attribute that says how to read a variable is longer.
constexpr size_t kLongestAttribute = size_t{1} << 16;

class LibraryFile final : public File {
 public:
  LibraryFile(const Library& library, int id) : nc_(library), id_(id) {}
  LibraryFile(const LibraryFile&) = delete;
  LibraryFile& operator=(const LibraryFile&) = delete;
  ~LibraryFile() override { nc_.close(id_); }

  absl::Status Describe() {
    std::vector<std::pair<int, std::string>> groups = {{id_, ""}};
    for (size_t i = 0; i < groups.size(); ++i) {
      const auto [group, prefix] = groups[i];
      DQUOB_RETURN_IF_ERROR(AddDimensions(group, prefix));
      DQUOB_ASSIGN_OR_RETURN(const std::vector<int> children, Ids(nc_.inq_grps, group));
      for (const int child : children) {
        NameBuffer name{};
        DQUOB_RETURN_IF_ERROR(Check(nc_.inq_grpname(child, name.data())));
        groups.emplace_back(child, Cat(prefix, name.data(), "/"));
      }
    }
    for (const auto& [group, prefix] : groups) {
      DQUOB_ASSIGN_OR_RETURN(const std::vector<int> ids, Ids(nc_.inq_varids, group));
      for (const int id : ids) DQUOB_RETURN_IF_ERROR(AddVariable(group, id, prefix));
    }
    return absl::OkStatus();
  }

  const Contents& contents() const override { return contents_; }

  absl::Status Read(const Variable& variable, const Box& box, void* cells) override {
    const int code =
        nc_.get_vara(variable.group_id, variable.id, box.start.data(), box.count.data(), cells);
    if (code == NC_ENOFILTER) {
      return Invalid("'", variable.name, "' is compressed in a way that needs a plug-in of HDF5; ",
                     "name the plug-in's folder in HDF5_PLUGIN_PATH");
    }
    return code == NC_NOERR ? absl::OkStatus()
                            : Prefixed(Cat("cannot read '", variable.name, "'"), Check(code));
  }

  absl::Status ReadStrings(const Variable& variable, const Box& box,
                           std::span<std::string> cells) override {
    std::vector<char*> strings(cells.size());
    DQUOB_RETURN_IF_ERROR(Read(variable, box, static_cast<void*>(strings.data())));
    for (size_t i = 0; i < cells.size(); ++i) cells[i] = strings[i] == nullptr ? "" : strings[i];
    return Check(nc_.free_string(strings.size(), strings.data()));
  }

  absl::Status CacheChunks(const Variable& variable, size_t bytes, size_t chunks) override {
    // libnetcdf reopens the wrong data if a variable has a dimension's name and is not its axis.
    if (std::ranges::count(contents_.dimensions, variable.name, &Dimension::name) > 0) {
      return absl::OkStatus();
    }
    // HDF5 evicts a chunk when another hashes to its slot, so it needs many more slots than chunks.
    const size_t slots = std::clamp<size_t>(chunks, 100, 100'000) * 10 + 9;
    return Check(nc_.set_var_chunk_cache(variable.group_id, variable.id, bytes, slots, 0.75F));
  }

 private:
  absl::Status Check(int code) const {
    return code == NC_NOERR ? absl::OkStatus()
                            : Invalid("the file is damaged (", nc_.strerror(code), ")");
  }

  // Calls one of the functions that give a count and a list.
  template <typename List>
  absl::StatusOr<std::vector<int>> Ids(const List& list, int group) const {
    int count = 0;
    DQUOB_RETURN_IF_ERROR(Check(list(group, &count, nullptr)));
    std::vector<int> ids(count);
    if (count > 0) DQUOB_RETURN_IF_ERROR(Check(list(group, &count, ids.data())));
    return ids;
  }

  absl::Status AddDimensions(int group, const std::string& prefix) {
    const auto own = [&](int in, int* count, int* ids) {
      return nc_.inq_dimids(in, count, ids, 0);
    };
    DQUOB_ASSIGN_OR_RETURN(const std::vector<int> ids, Ids(own, group));
    DQUOB_ASSIGN_OR_RETURN(const std::vector<int> unlimited, Ids(nc_.inq_unlimdims, group));
    for (const int id : ids) {
      NameBuffer name{};
      size_t length = 0;
      DQUOB_RETURN_IF_ERROR(Check(nc_.inq_dim(group, id, name.data(), &length)));
      positions_[id] = contents_.dimensions.size();
      contents_.dimensions.push_back(
          {Cat(prefix, name.data()), length, std::ranges::count(unlimited, id) > 0});
    }
    return absl::OkStatus();
  }

  // An enum is read as its integers.
  BaseType TypeOf(int group, nc_type type) const {
    int kind = NC_ENUM;
    if (type > NC_MAX_ATOMIC_TYPE &&
        nc_.inq_user_type(group, type, nullptr, nullptr, &type, nullptr, &kind) != NC_NOERR) {
      return BaseType::kNone;
    }
    const bool is_atomic = kind == NC_ENUM && type >= 0 && type <= NC_MAX_ATOMIC_TYPE;
    return is_atomic ? kAtomicTypes[type] : BaseType::kNone;
  }

  absl::Status AddVariable(int group, int id, const std::string& prefix) {
    NameBuffer name{};
    nc_type type = NC_NAT;
    int rank = 0;
    int attributes = 0;
    std::array<int, NC_MAX_VAR_DIMS> dimensions{};
    DQUOB_RETURN_IF_ERROR(
        Check(nc_.inq_var(group, id, name.data(), &type, &rank, dimensions.data(), &attributes)));
    Variable variable = {.name = Cat(prefix, name.data()),
                         .type = TypeOf(group, type),
                         .is_characters = type == NC_CHAR,
                         .chunk = std::vector<size_t>(rank),
                         .group_id = group,
                         .id = id};
    for (const int dimension : std::span(dimensions).first(rank)) {
      const auto found = positions_.find(dimension);
      if (found == positions_.end()) return Check(NC_EBADDIM);
      variable.dimensions.push_back(found->second);
    }
    int storage = NC_CONTIGUOUS;
    if (nc_.inq_var_chunking(group, id, &storage, variable.chunk.data()) != NC_NOERR ||
        storage != NC_CHUNKED || std::ranges::count(variable.chunk, 0) > 0) {
      variable.chunk.clear();
    }
    for (int i = 0; i < attributes; ++i) DQUOB_RETURN_IF_ERROR(AddAttribute(i, variable));
    contents_.variables.push_back(std::move(variable));
    return absl::OkStatus();
  }

  absl::Status AddAttribute(int number, Variable& variable) const {
    const int group = variable.group_id;
    NameBuffer name{};
    nc_type type = NC_NAT;
    size_t count = 0;
    DQUOB_RETURN_IF_ERROR(Check(nc_.inq_attname(group, variable.id, number, name.data())));
    DQUOB_RETURN_IF_ERROR(Check(nc_.inq_att(group, variable.id, name.data(), &type, &count)));
    const BaseType base = TypeOf(group, type);
    if (base == BaseType::kNone || count == 0 || count > kLongestAttribute) return absl::OkStatus();
    std::vector<uint64_t> cells(count + 1);
    DQUOB_RETURN_IF_ERROR(Check(nc_.get_att(group, variable.id, name.data(), cells.data())));

    Attribute& attribute = variable.attributes[name.data()];
    if (type == NC_CHAR) {
      attribute.text = reinterpret_cast<const char*>(cells.data());
    } else if (base == BaseType::kString) {
      char** strings = reinterpret_cast<char**>(cells.data());
      for (const char* word : std::span(strings, count)) {
        if (word != nullptr) attribute.text += Cat(attribute.text.empty() ? "" : " ", word);
      }
      return Check(nc_.free_string(count, strings));
    } else {
      attribute.type = base;
      for (size_t i = 0; i < count; ++i)
        attribute.numbers.push_back(NumberAt(base, cells.data(), i));
    }
    return absl::OkStatus();
  }

  const Library& nc_;
  const int id_;
  Contents contents_;
  absl::flat_hash_map<int, size_t> positions_;  // Of each dimension's id in `contents_`.
};

absl::StatusOr<std::unique_ptr<File>> OpenWith(const Library* library, int descriptor) {
  // libnetcdf fetches a path that looks like a URL, so it is never shown the user's own.
  const std::string path = Cat("/proc/self/fd/", descriptor);
  int id = 0;
  if (const int code = library->open(path.c_str(), NC_NOWRITE, &id); code != NC_NOERR) {
    return Invalid("it is damaged, cut short, or still open for writing (", library->strerror(code),
                   ")");
  }
  auto file = std::make_unique<LibraryFile>(*library, id);
  DQUOB_RETURN_IF_ERROR(file->Describe());
  return file;
}

}  // namespace

absl::StatusOr<std::unique_ptr<File>> File::Open(int descriptor) {
  DQUOB_ASSIGN_OR_RETURN(const Library* library, Library::Load());
  DQUOB_RETURN_IF_ERROR(TryInChild([&] { OpenWith(library, descriptor).IgnoreError(); }));
  return OpenWith(library, descriptor);
}

}  // namespace dquob::cli::netcdf
