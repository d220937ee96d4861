// Owning libnats's objects.
#ifndef DQUOB_STORE_JETSTREAM_NATS_HANDLES_H_
#define DQUOB_STORE_JETSTREAM_NATS_HANDLES_H_

#include <nats/nats.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>

#include "store/jetstream/client.h"
#include "store/jetstream/quiet_pipe.h"

namespace dquob::jetstream {

constexpr int64_t kRequestMs = 2000;

// Owns what a libnats call makes through an out-parameter.
template <typename T, auto kDestroy>
class Owned {
 public:
  Owned() = default;
  Owned(const Owned&) = delete;
  Owned& operator=(const Owned&) = delete;
  ~Owned() {
    if (object_ != nullptr) Destroy(object_);
  }

  T** out() { return &object_; }
  T* get() const { return object_; }
  T* operator->() const { return object_; }
  std::shared_ptr<T> Share() { return {std::exchange(object_, nullptr), &Destroy}; }

 private:
  static void Destroy(T* object) {
    // Closing any of these writes to the server.
    std::optional<QuietPipe> quiet;
    if (std::is_same_v<T, natsConnection> || std::is_same_v<T, natsSubscription> ||
        std::is_same_v<T, jsCtx>)
      quiet.emplace();
    kDestroy(object);
  }

  T* object_ = nullptr;
};

using OwnedMessage = Owned<natsMsg, natsMsg_Destroy>;

inline std::string OrEmpty(const char* text) { return text != nullptr ? text : ""; }

inline Message ToMessage(OwnedMessage& message, uint64_t sequence, int64_t stored_at) {
  const Bytes body(reinterpret_cast<const uint8_t*>(natsMsg_GetData(message.get())),
                   natsMsg_GetDataLength(message.get()));
  return {.body = Buffer(message.Share(), body), .sequence = sequence, .stored_at = stored_at};
}

// The reading thread of libnats 3.4 uses a subscription that it has looked up without retaining it.
// A round trip shows that the thread is past that, so that the subscription can be destroyed.
inline void Retire(natsConnection* connection, natsSubscription* subscription) {
  if (subscription == nullptr) return;
  const QuietPipe quiet;
  natsSubscription_Unsubscribe(subscription);
  if (natsConnection_Status(connection) == NATS_CONN_STATUS_CONNECTED)
    natsConnection_FlushTimeout(connection, /*timeout=*/500);
}

}  // namespace dquob::jetstream

#endif  // DQUOB_STORE_JETSTREAM_NATS_HANDLES_H_
