#include "channels/shm/ring_link.h"

#include <atomic>
#include <new>
#include <optional>
#include <utility>

#include "base/sync.h"
#include "channels/shm/ring_reader.h"
#include "channels/shm/ring_writer.h"

namespace dquob {
namespace {

// A frame that is half written, or left out, for want of memory must end the link.
template <typename Write>
bool OrFalse(Write write) {
  try {
    return write();
  } catch (const std::bad_alloc&) {
    return false;
  }
}

class RingLink final : public LocalLink {
 public:
  RingLink(SideSocket side, Mapping own, std::shared_ptr<EventHeap> heap,
           std::shared_ptr<QueueMemory> memory)
      : side_(std::move(side)),
        own_(std::make_shared<Mapping>(std::move(own))),
        lends_(heap != nullptr),
        lender_(std::move(heap), std::move(memory), side_) {}
  ~RingLink() override {
    if (peer_ != nullptr) lender_.Collect(*peer_);
  }

  bool Open(Assembler::Room room) override {
    RingNote note;
    const SideSocket::Message first =
        side_.Receive({reinterpret_cast<uint8_t*>(&note), sizeof(note)});
    if (first.kind != SideSocket::Message::Kind::kWhole || note.kind != RingNote::Kind::kRing)
      return false;
    std::optional<Mapping> peer = Mapping::OfPeer(first.file);
    if (!peer || peer->size() != sizeof(Ring)) return false;
    peer_ = reinterpret_cast<const Ring*>(peer_mapping_.emplace(*std::move(peer)).data());
    MutexLock reading(reading_);
    reader_ = std::make_unique<RingReader>(own_, *peer_, side_, room);
    MutexLock writing(writing_);
    writer_ = std::make_unique<RingWriter>(*reinterpret_cast<Ring*>(own_->data()), *peer_, side_,
                                           lender_);
    return true;
  }

  int fd() const override { return side_.fd(); }
  bool lends() const override { return lends_; }

  bool Send(std::span<const Frame> frames) override {
    MutexLock lock(writing_);
    return !is_hung_up_ &&
           Require(OrFalse([&]() ABSL_NO_THREAD_SAFETY_ANALYSIS { return writer_->Send(frames); }));
  }

  std::optional<Frame> Receive() override {
    if (!HasInput()) return std::nullopt;
    std::optional<Frame> frame;
    uint64_t sleeps = 0;
    {
      MutexLock lock(reading_);
      sleeps = own().sleeps.load(std::memory_order_relaxed);
      frame = reader_->Receive();
      NoteReading();
    }
    // It has been to the side socket, where it may have taken the news of room.
    if (sleeps != own().sleeps.load(std::memory_order_relaxed)) ResumeWriting();
    return frame;
  }

  std::optional<Ack> TakeQuietAck(uint32_t stream) override {
    if (!HasInput()) return std::nullopt;
    MutexLock lock(reading_);
    std::optional<Ack> ack = reader_->TakeQuietAck(stream);
    NoteReading();
    return ack;
  }

  bool HasInput() const override {
    return peer_->written.load() != read_.load(std::memory_order_relaxed) && !is_damaged_;
  }

  bool Arm() override {
    {
      MutexLock lock(reading_);
      reader_->Arm();
      NoteReading();
    }
    ResumeWriting();
    return !HasInput();
  }

  bool is_over() const override { return is_hung_up_ && !HasInput(); }
  uint64_t bytes_read() const override { return read_; }

  bool Tidy() override {
    MutexLock lock(writing_);
    if (!is_hung_up_)
      Require(OrFalse([&]() ABSL_NO_THREAD_SAFETY_ANALYSIS { return writer_->Tidy(); }));
    const uint64_t stalls = peer_->stalls;
    return std::exchange(peer_stalls_, stalls) != stalls;
  }

  void Close() override {
    side_.HangUp();
    is_hung_up_ = true;
  }

 private:
  const Ring& own() const { return *reinterpret_cast<const Ring*>(own_->data()); }

  bool Require(bool is_sound) {
    if (is_sound) return true;
    is_damaged_ = true;
    Close();
    return false;
  }

  void NoteReading() ABSL_EXCLUSIVE_LOCKS_REQUIRED(reading_) {
    read_.store(reader_->bytes_read(), std::memory_order_relaxed);
    if (Require(!reader_->is_damaged()) && reader_->has_heard_hang_up()) is_hung_up_ = true;
  }

  void ResumeWriting() {
    MutexLock lock(writing_);
    if (!is_hung_up_) Require(writer_->Resume());
  }

  const SideSocket side_;
  const std::shared_ptr<const Mapping> own_;
  const bool lends_;
  // Set by Open.
  std::optional<Mapping> peer_mapping_;
  const Ring* peer_ = nullptr;
  std::atomic<bool> is_hung_up_ = false;
  std::atomic<bool> is_damaged_ = false;

  Mutex reading_;
  std::unique_ptr<RingReader> reader_ ABSL_GUARDED_BY(reading_);
  std::atomic<uint64_t> read_ = 0;

  Mutex writing_;
  Lender lender_ ABSL_GUARDED_BY(writing_);
  std::unique_ptr<RingWriter> writer_ ABSL_GUARDED_BY(writing_);
  uint64_t peer_stalls_ ABSL_GUARDED_BY(writing_) = 0;
};

}  // namespace

std::shared_ptr<LocalLink> NewRingLink(SideSocket side, std::shared_ptr<EventHeap> heap,
                                       std::shared_ptr<QueueMemory> memory) {
  Descriptor file;
  std::optional<Mapping> own = Mapping::Shareable(sizeof(Ring), file);
  if (!own || !RingNote{RingNote::Kind::kRing}.SendOn(side, file.get())) return nullptr;
  return std::make_shared<RingLink>(std::move(side), *std::move(own), std::move(heap),
                                    std::move(memory));
}

}  // namespace dquob
