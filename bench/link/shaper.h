// A slow link on loopback: a TCP proxy with a rate and a delay, which can change while it runs.
#ifndef DQUOB_BENCH_LINK_SHAPER_H_
#define DQUOB_BENCH_LINK_SHAPER_H_

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace dquob::bench {

// Of each direction. All the connections through a link share its rate, as they would a cable's.
struct LinkShape {
  double mbit_per_s = 100;  // Of TCP payload. At 0 nothing moves; infinity sets no limit.
  double delay_ms = 0;      // One way.
};

struct LinkOptions {
  LinkShape shape;
  // About how much may queue for the link on each connection. Past that the sender is held back,
  // once the send buffer of its own socket is full too, which Linux may grow to a megabyte or two.
  int buffer_bytes = 64 * 1024;
  uint16_t port = 0;  // To listen on. At 0 the system chooses.
};

// The payload that a link has taken on, including what is still in flight.
struct LinkBytes {
  uint64_t to_target = 0;
  uint64_t from_target = 0;
};

// Runs on a thread of its own, so start any Peer process first. Every method is thread-safe. The
// link loses and reorders nothing, and destroying it cuts its connections.
class Shaper {
 public:
  // `target` has the form tcp://127.0.0.1:PORT. It need not be listening until a client comes.
  static absl::StatusOr<std::unique_ptr<Shaper>> Start(std::string_view target,
                                                       const LinkOptions& options = {});
  ~Shaper();

  // What to connect to in place of the target.
  std::string endpoint() const;

  // Applies to every byte that is not yet in flight.
  void Reshape(const LinkShape& shape);

  LinkBytes bytes() const;

 private:
  class Proxy;
  explicit Shaper(std::unique_ptr<Proxy> proxy);

  std::unique_ptr<Proxy> proxy_;
};

}  // namespace dquob::bench

#endif  // DQUOB_BENCH_LINK_SHAPER_H_
