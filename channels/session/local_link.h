#ifndef DQUOB_CHANNELS_SESSION_LOCAL_LINK_H_
#define DQUOB_CHANNELS_SESSION_LOCAL_LINK_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include "base/block_source.h"
#include "channels/wire/frame.h"
#include "channels/wire/parts.h"

namespace dquob {

// Carries one session's frames both ways, in order, through memory that two nodes share. It takes
// the place of the session's socket, and a link that ends is treated as a cut connection. No call
// waits. Thread-safe once it is open.
class LocalLink {
 public:
  virtual ~LocalLink() = default;

  // Before any call below. False if the other end's memory cannot be had. A head that there is no
  // room for ends the link.
  virtual bool Open(Assembler::Room room) = 0;

  // Whether a tail that is in one of the node's blocks crosses with no copy.
  virtual bool lends() const = 0;
  // False once the link has ended. A quiet Ack by itself wakes nobody.
  virtual bool Send(std::span<const Frame> frames) = 0;

  virtual std::optional<Frame> Receive() = 0;
  // The next frame, if it is a quiet Ack for that stream.
  virtual std::optional<Ack> TakeQuietAck(uint32_t stream) = 0;
  // It makes no system call.
  virtual bool HasInput() const = 0;
  // Has `fd` become readable at the next news, and goes on with sending. False if there is input.
  virtual bool Arm() = 0;
  virtual int fd() const = 0;
  // Whether it has ended, as of the last Arm, and all its input has been read.
  virtual bool is_over() const = 0;
  virtual uint64_t bytes_read() const = 0;

  // Call it at each ping. True if the other end has had to wait for room since the last call.
  virtual bool Tidy() = 0;
  // The other end can still read what has crossed.
  virtual void Close() = 0;
};

// Where a node makes LocalLinks. `connection` is a Socket::Arrival's. For the loop.
class LocalPort {
 public:
  virtual ~LocalPort() = default;

  // The node's memory for large events. It may outlive the port.
  virtual std::shared_ptr<BlockSource> blocks() = 0;

  // For a listener: where a client may knock, if there is any point.
  virtual std::optional<uint64_t> OpenDoor(int connection) = 0;
  // These give null unless the two ends are one user's, on one host, and directly connected.
  virtual std::shared_ptr<LocalLink> Knock(uint64_t door, uint64_t token, int connection) = 0;
  virtual std::shared_ptr<LocalLink> Admit(uint64_t token, int connection) = 0;
};

}  // namespace dquob

#endif  // DQUOB_CHANNELS_SESSION_LOCAL_LINK_H_
