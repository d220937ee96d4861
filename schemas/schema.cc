#include "dquob/schema.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <mutex>
#include <system_error>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/hash/hash.h"
#include "absl/strings/str_join.h"
#include "base/limits.h"
#include "base/names.h"
#include "base/status.h"
#include "schemas/bfbs.h"
#include "schemas/fbs.h"
#include "schemas/fingerprint.h"
#include "schemas/lookup.h"
#include "schemas/model.h"
#include "schemas/validate.h"
#include "schemas/verifier.h"

namespace dquob {
namespace {

size_t LargestAlignment(const SchemaModel& model) {
  size_t alignment = sizeof(uint32_t);
  for (const Object& object : model.objects) {
    alignment = std::max<size_t>(alignment, object.alignment);
    for (const Field& field : object.fields) {
      const Type& type = field.type;
      const Type leaf = type.base == BaseType::kVector ? type.ElementType() : type;
      alignment = std::max(alignment, InlineAlignment(model, leaf));
    }
  }
  return alignment;
}

absl::StatusOr<int32_t> FindRoot(const SchemaModel& model, const std::string& wanted) {
  std::vector<int32_t> matches;
  std::vector<std::string> match_names;
  std::vector<std::string> short_names;
  for (int32_t i = 0; std::cmp_less(i, model.objects.size()); ++i) {
    const std::string& name = model.objects[i].name;
    if (!wanted.empty() && name == wanted) return i;
    if (model.objects[i].is_struct) continue;
    short_names.push_back(name.substr(name.rfind('.') + 1));
    if (wanted.empty() || name.ends_with("." + wanted)) {
      matches.push_back(i);
      match_names.push_back(name);
    }
  }
  if (matches.size() == 1) return matches[0];
  if (matches.empty()) {
    if (wanted.empty()) return Invalid("the schema has no table");
    return Invalid("the schema has no table '", wanted, "'", Suggestion(wanted, short_names));
  }
  constexpr size_t kMaxListed = 20;
  if (match_names.size() > kMaxListed) {
    match_names.resize(kMaxListed);
    match_names.emplace_back("...");
  }
  return Invalid(
      wanted.empty() ? "the schema has no root_type" : Cat("'", wanted, "' is ambiguous"),
      "; name one of these as the root: ", absl::StrJoin(match_names, ", "));
}

absl::StatusOr<Schema> WithRoot(absl::StatusOr<SchemaModel> model, const SchemaOptions& options) {
  DQUOB_RETURN_IF_ERROR(model.status());
  if (model->root < 0 || !options.root_type.empty()) {
    DQUOB_ASSIGN_OR_RETURN(const int32_t root, FindRoot(*model, options.root_type));
    // Generated code writes the identifier only for the declared root.
    if (root != model->root) model->file_identifier.clear();
    model->root = root;
  }
  return MakeSchema(*std::move(model));
}

absl::StatusOr<std::string> ReadFile(const std::string& path) {
  const auto failure = [&] {
    return Invalid(path, ": cannot read the schema: ", std::generic_category().message(errno));
  };
  const auto close = [](std::FILE* file) { static_cast<void>(std::fclose(file)); };
  const std::unique_ptr<std::FILE, decltype(close)> file(std::fopen(path.c_str(), "rbe"), close);
  if (file == nullptr) return failure();
  std::string text;
  std::array<char, 16384> block{};
  while (const size_t size = std::fread(block.data(), 1, block.size(), file.get())) {
    text.append(block.data(), size);
    if (text.size() > kMaxSchemaBytes) return Prefixed(path, SchemaTooLarge());
  }
  if (std::ferror(file.get()) != 0) return failure();
  return text;
}

}  // namespace

struct SchemaData {
  SchemaData(SchemaModel validated, std::vector<uint8_t> bfbs)
      : model(std::move(validated)),
        verifier(model),
        alignment(LargestAlignment(model)),
        fingerprint(Fingerprint(model)),
        binary(std::move(bfbs)) {}

  static const SchemaData& Of(const Schema& schema) { return *schema.data_; }

  static Schema Wrap(std::shared_ptr<const SchemaData> data) {
    Schema schema;
    schema.data_ = std::move(data);
    return schema;
  }

  const SchemaModel model;
  const Verifier verifier;
  const size_t alignment;
  const uint64_t fingerprint;
  const std::vector<uint8_t> binary;
};

namespace {

// Equal schemas share their data, so that a thousand channels of one type keep one verifier in the
// processor's cache and not a thousand.
std::shared_ptr<const SchemaData> Intern(SchemaModel model, std::vector<uint8_t> binary) {
  struct Known {
    std::mutex mutex;
    absl::flat_hash_map<size_t, std::weak_ptr<const SchemaData>> by_hash;
    size_t after_last_sweep = 0;
  };
  // Never destroyed, since other threads may still make schemas while the program exits.
  static auto* const known = new Known;
  const std::lock_guard lock(known->mutex);
  if (known->by_hash.size() > 2 * known->after_last_sweep) {
    absl::erase_if(known->by_hash, [](const auto& entry) { return entry.second.expired(); });
    known->after_last_sweep = known->by_hash.size();
  }
  std::weak_ptr<const SchemaData>& entry = known->by_hash[absl::HashOf(binary)];
  std::shared_ptr<const SchemaData> data = entry.lock();
  if (data != nullptr && data->binary == binary) return data;
  entry = data = std::make_shared<SchemaData>(std::move(model), std::move(binary));
  return data;
}

}  // namespace

absl::StatusOr<Schema> MakeSchema(SchemaModel model) {
  DQUOB_ASSIGN_OR_RETURN(model, Validated(model));
  DQUOB_ASSIGN_OR_RETURN(std::vector<uint8_t> binary, WriteBfbs(model));
  IndexNames(model);
  return SchemaData::Wrap(Intern(std::move(model), std::move(binary)));
}

const SchemaModel& ModelOf(const Schema& schema) { return SchemaData::Of(schema).model; }

size_t AlignmentOf(const Schema& schema) { return SchemaData::Of(schema).alignment; }

absl::StatusOr<Schema> Schema::FromFile(const std::string& path, const SchemaOptions& options) {
  DQUOB_ASSIGN_OR_RETURN(const std::string text, ReadFile(path));
  const Bytes bytes(reinterpret_cast<const uint8_t*>(text.data()), text.size());
  // Text can spell the identifier too, but has no zero byte.
  const bool is_binary = LooksLikeBfbs(bytes) && text.find('\0') != std::string::npos;
  absl::StatusOr<SchemaModel> model =
      is_binary ? ReadBfbs(bytes) : ParseFbs(text, path, options.include_dirs);
  if (!is_binary && !model.ok()) return model.status();  // The parser names the file itself.
  absl::StatusOr<Schema> schema = WithRoot(std::move(model), options);
  return schema.ok() ? schema : Prefixed(path, schema.status());
}

absl::StatusOr<Schema> Schema::FromText(std::string_view text, const SchemaOptions& options) {
  return WithRoot(ParseFbs(std::string(text), "", options.include_dirs), options);
}

absl::StatusOr<Schema> Schema::FromBinary(Bytes bfbs, const SchemaOptions& options) {
  return WithRoot(ReadBfbs(bfbs), options);
}

const std::string& Schema::name() const { return data_->model.root_table().name; }
Bytes Schema::binary() const { return data_->binary; }
std::string Schema::ToText() const { return PrintFbs(data_->model); }
uint64_t Schema::fingerprint() const { return data_->fingerprint; }
absl::Status Schema::Verify(Bytes bytes) const { return data_->verifier.Verify(bytes); }

}  // namespace dquob
