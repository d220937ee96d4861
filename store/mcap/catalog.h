#ifndef DQUOB_STORE_MCAP_CATALOG_H_
#define DQUOB_STORE_MCAP_CATALOG_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "dquob/recording.h"
#include "store/mcap/records.h"

namespace dquob::mcap {

// Whether a topic may be written under `name`.
absl::Status CheckTopicName(std::string_view name);

// A file's topics, from its Schema and Channel records. Channels of one name and type are one
// topic.
class Catalog {
 public:
  // Takes a Schema or a Channel record, and ignores one whose id it knows. An error says what is
  // wrong with the record.
  absl::Status Add(Op op, std::string_view body);

  // They keep their places as more are added.
  const std::vector<Topic>& topics() const { return topics_; }
  std::optional<size_t> TopicOf(uint16_t channel) const;
  std::optional<size_t> Find(std::string_view name) const;
  size_t channel_count() const { return channels_.size(); }

  // Whether a channel says that dquob wrote it.
  bool mentions_notes() const { return mentions_notes_; }

 private:
  struct Type {
    std::string name;
    std::string encoding;
    absl::StatusOr<Schema> schema = Schema();  // Empty in another encoding.
  };

  absl::Status AddSchema(uint16_t id, Fields& fields);
  absl::Status AddChannel(uint16_t id, Fields& fields);
  absl::StatusOr<Schema> SchemaFor(std::string_view encoding, const Type* type) const;

  absl::flat_hash_map<uint16_t, Type> types_;
  absl::flat_hash_map<uint16_t, size_t> channels_;
  std::map<std::string, size_t, std::less<>> names_;
  std::vector<Topic> topics_;
  uint64_t bytes_ = 0;
  bool mentions_notes_ = false;
};

}  // namespace dquob::mcap

#endif  // DQUOB_STORE_MCAP_CATALOG_H_
