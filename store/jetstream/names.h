// The streams and subjects of a stored channel. They are part of the stored format.
#ifndef DQUOB_STORE_JETSTREAM_NAMES_H_
#define DQUOB_STORE_JETSTREAM_NAMES_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "dquob/jetstream.h"

namespace dquob::jetstream {

// `name` as one token of a subject, or part of a file's name. `what` is for the error.
absl::StatusOr<std::string> ToToken(std::string_view name, std::string_view what);

class Names {
 public:
  static absl::StatusOr<Names> Of(std::string_view channel);
  // The channel whose notes `stream` holds, if any.
  static std::optional<std::string> ChannelOf(std::string_view stream);

  std::string EventStream() const;
  std::string NoteStream() const;

  std::string Events(std::string_view rest) const;
  std::string Note(std::string_view rest) const;
  // Where the process that has a role answers. Nothing there is stored.
  std::string Role(std::string_view rest) const;

  // A consumer has only one filter. So a lane's subject gives its remainder by each divisor of the
  // number of lanes, and one wildcard picks any share whose count is such a divisor.
  std::string Lane(uint32_t lane, uint32_t lanes) const;
  std::string Share(Partition share, uint32_t lanes) const;

 private:
  std::string token_;
};

}  // namespace dquob::jetstream

#endif  // DQUOB_STORE_JETSTREAM_NAMES_H_
