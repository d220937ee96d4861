#ifndef DQUOB_STORE_JETSTREAM_STORE_H_
#define DQUOB_STORE_JETSTREAM_STORE_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "store/jetstream/format.h"
#include "store/jetstream/link.h"
#include "store/jetstream/names.h"

namespace dquob::jetstream {

// A lane's last message, whether or not that has expired.
struct Tail {
  Head head;  // Its run is 0 if the lane has had none.
  uint64_t sequence = 0;
  bool has_expired = false;
};

// One channel's two streams: its events, which expire, and its notes, which do not. Immutable, and
// cheap to copy. Every call waits out an outage, as its link does.
class Store {
 public:
  // NotFound if there is no channel of exactly that name.
  static absl::StatusOr<Store> Open(const std::shared_ptr<Link>& link, std::string_view name,
                                    std::optional<Instant> deadline = {});
  // Makes the channel, or checks that a writer of `wanted` can join the one that is there. A
  // `lanes` of 0 takes that channel's, or else the default.
  static absl::StatusOr<Store> Create(const std::shared_ptr<Link>& link, const Description& wanted,
                                      const StoreOptions& options, Instant deadline);
  static absl::StatusOr<std::vector<std::string>> List(const Link& link,
                                                       std::optional<Instant> deadline = {});

  const Link& link() const { return *link_; }
  const Names& names() const { return names_; }
  const Description& about() const { return about_; }
  const std::string& name() const { return about_.type.name; }

  // Names one of its messages, for an error.
  std::string Where(uint64_t sequence) const;

  absl::StatusOr<StreamState> State() const;
  absl::StatusOr<std::optional<Message>> MessageAt(uint64_t sequence) const;
  absl::StatusOr<Tail> TailOf(uint32_t lane) const;

  absl::StatusOr<std::optional<Message>> ReadNote(std::string_view key) const;
  absl::Status WriteNote(std::string_view key, Bytes body) const;
  // Keeps a copy of a lane's head beyond the message's expiry.
  absl::Status NoteTail(Head head, uint64_t sequence) const;

  // The bytes that a message has for its items, beside a Place of that size.
  size_t Room(size_t place_bytes = 0) const;
  absl::Status TooLarge(size_t event_bytes, size_t room) const;
  // How long the stream remembers a message's id. Only a store that Create gave knows.
  Nanos duplicate_window() const { return duplicate_window_; }

 private:
  absl::Status Admit(const Description& wanted);

  std::shared_ptr<Link> link_;
  Names names_;
  Description about_;
  uint64_t max_bytes_ = 0;  // The stream's, if this is a writer and there is one.
  Nanos duplicate_window_{};
};

Gap Expired(std::string_view channel, std::optional<uint64_t> count = {});

// Finds each channel that `names` spells, at the first of `links` that has it. Waits for them until
// the deadline, and warns of a long wait that has none. NotFound lists the channels that there are.
absl::StatusOr<std::vector<Store>> FindStores(const std::vector<std::shared_ptr<Link>>& links,
                                              const std::vector<std::string>& names,
                                              Instant deadline);

}  // namespace dquob::jetstream

#endif  // DQUOB_STORE_JETSTREAM_STORE_H_
