#ifndef DQUOB_CHANNELS_SHM_MAPPING_H_
#define DQUOB_CHANNELS_SHM_MAPPING_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>

namespace dquob {

// An open file or socket, or none.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int fd) : fd_(fd) {}
  Descriptor(Descriptor&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Descriptor();

  explicit operator bool() const { return fd_ >= 0; }
  int get() const { return fd_; }
  // Whether the process had over half of its descriptors left when it opened this one. Shared
  // memory leaves the rest for connections, which cannot do without.
  bool is_spare() const;

 private:
  int fd_ = -1;
};

// Pages of this process. Each way to make them gives nothing if the system refuses.
class Mapping {
 public:
  // Zeroes that only this process sees.
  static std::optional<Mapping> Private(size_t bytes);
  // Zeroes in a new `file`, which is sealed so that only this mapping can ever change it.
  static std::optional<Mapping> Shareable(size_t bytes, Descriptor& file);
  // All of another process's file, to read. It must be sealed against shrinking.
  static std::optional<Mapping> OfPeer(const Descriptor& file);

  Mapping(Mapping&& other) noexcept
      : data_(std::exchange(other.data_, nullptr)), size_(other.size_) {}
  Mapping& operator=(Mapping&&) = delete;
  ~Mapping();

  uint8_t* data() const { return data_; }
  size_t size() const { return size_; }
  bool Contains(const void* address) const {
    return reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(data_) < size_;
  }
  // Each keeps the addresses, and puts other pages behind them. The first has `pages`, which are as
  // many, and which no thread sees change; it is false if the system refuses. The second has copies
  // of `file`'s, or with no file, nothing that may be read.
  bool ReplaceWith(Mapping pages) const;
  void Unshare(const Descriptor& file) const;

  // Allocates those pages in one call, which is quicker than a fault for each.
  void Populate(size_t from, size_t to) const;

 private:
  Mapping(void* data, size_t size) : data_(static_cast<uint8_t*>(data)), size_(size) {}
  static std::optional<Mapping> Map(size_t bytes, int protection, int flags, int fd);

  uint8_t* data_;
  size_t size_;
};

}  // namespace dquob

#endif  // DQUOB_CHANNELS_SHM_MAPPING_H_
