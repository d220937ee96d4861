#include "store/mcap/catalog.h"

#include <utility>

#include "base/status.h"
#include "schemas/formats/text/escape.h"
#include "schemas/formats/text/input.h"
#include "store/mcap/notes.h"

namespace dquob::mcap {
namespace {

constexpr uint64_t kMaxCatalogBytes = uint64_t{256} << 20;

absl::StatusOr<Schema> ParseSchema(std::string_view name, std::string_view data) {
  const std::vector<uint8_t> aligned(data.begin(), data.end());
  absl::StatusOr<Schema> named = Schema::FromBinary(aligned, {.root_type = std::string(name)});
  if (named.ok()) return named;
  // The format asks for the root table's name, but some writers give a name of their own.
  return Schema::FromBinary(aligned);
}

bool SameType(const Topic& one, const Topic& other) {
  if (!one.schema || !other.schema) return !one.schema && !other.schema;
  return one.schema.fingerprint() == other.schema.fingerprint();
}

}  // namespace

absl::Status CheckTopicName(std::string_view name) {
  if (!Bare(name).empty() && Printable(name) == name) return absl::OkStatus();
  return Invalid("a topic needs a name, in UTF-8 and with no control characters, not ",
                 reading::Shown(name));
}

absl::Status Catalog::Add(Op op, std::string_view body) {
  Fields fields(body);
  const auto id = fields.Get<uint16_t>();
  const bool is_known = op == Op::kSchema ? id == 0 || types_.contains(id) : channels_.contains(id);
  if (is_known && fields.ok()) return absl::OkStatus();
  if (body.size() > kMaxCatalogBytes - bytes_) {
    return Invalid("the schemas and channels pass the limit of 256 MiB");
  }
  bytes_ += body.size();
  return op == Op::kSchema ? AddSchema(id, fields) : AddChannel(id, fields);
}

absl::Status Catalog::AddSchema(uint16_t id, Fields& fields) {
  Type type{std::string(fields.String()), std::string(fields.String())};
  const std::string_view data = fields.String();
  if (!fields.ok()) return Invalid("a schema's record is malformed");
  if (type.encoding == kFlatBuffers) type.schema = ParseSchema(type.name, data);
  types_.emplace(id, std::move(type));
  return absl::OkStatus();
}

absl::StatusOr<Schema> Catalog::SchemaFor(std::string_view encoding, const Type* type) const {
  using reading::Shown;
  if (encoding != kFlatBuffers) {
    return absl::UnimplementedError(
        Cat("its messages are encoded as ", Shown(encoding),
            type != nullptr ? Cat(" (", Shown(type->name), " in ", Shown(type->encoding), ")") : "",
            ", and dquob reads only 'flatbuffer'; convert it, or export it as JSON Lines"));
  }
  if (type == nullptr) return Invalid("it has no schema");
  if (type->encoding != kFlatBuffers) {
    return absl::UnimplementedError(
        Cat("its schema is encoded as ", Shown(type->encoding), ", and not as 'flatbuffer'"));
  }
  if (!type->schema.ok()) return Invalid("its schema is faulty: ", type->schema.status().message());
  return type->schema;
}

absl::Status Catalog::AddChannel(uint16_t id, Fields& fields) {
  const auto schema_id = fields.Get<uint16_t>();
  Topic topic{.name = std::string(Bare(fields.String()))};
  const std::string_view encoding = fields.String();
  Fields metadata(fields.String());
  while (!metadata.rest().empty()) {
    const std::string_view key = metadata.String();
    const std::string_view value = metadata.String();
    if (key == kTimeFieldKey) topic.time_field = value;
    if (key == kStepFieldKey) topic.step_field = value;
    mentions_notes_ |= key == kVersionKey;
  }
  if (!fields.ok() || !metadata.ok()) return Invalid("a channel's record is malformed");
  const auto type = types_.find(schema_id);
  if (schema_id != 0 && type == types_.end()) return Invalid("a channel's schema is missing");

  const absl::StatusOr<Schema> schema = SchemaFor(encoding, schema_id ? &type->second : nullptr);
  topic.schema = schema.value_or(Schema());
  for (auto same = names_.find(topic.name); same != names_.end(); same = names_.find(topic.name)) {
    if (SameType(topic, topics_[same->second])) {
      channels_.emplace(id, same->second);
      return absl::OkStatus();
    }
    topic.name += Cat("#", id);
  }
  topic.problem =
      Prefixed(Cat("the topic ", reading::Shown(topic.name), " cannot be read"), schema.status());
  channels_.emplace(id, topics_.size());
  names_.emplace(topic.name, topics_.size());
  topics_.push_back(std::move(topic));
  return absl::OkStatus();
}

std::optional<size_t> Catalog::TopicOf(uint16_t channel) const {
  const auto found = channels_.find(channel);
  return found == channels_.end() ? std::nullopt : std::optional(found->second);
}

std::optional<size_t> Catalog::Find(std::string_view name) const {
  const auto found = names_.find(Bare(name));
  return found == names_.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace dquob::mcap
