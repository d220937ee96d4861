#include "channels/shm/mapping.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

namespace dquob {
namespace {

// F_SEAL_FUTURE_WRITE and MADV_POPULATE_WRITE, which older C libraries do not name.
constexpr int kSealFutureWrites = 0x10;
constexpr int kPopulateForWriting = 23;

rlim_t SoftLimit(decltype(RLIMIT_NOFILE) resource) {
  rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(resource, &limit);
  return limit.rlim_cur;
}

}  // namespace

Descriptor::~Descriptor() {
  if (fd_ >= 0) close(fd_);
}

bool Descriptor::is_spare() const {
  return fd_ >= 0 && static_cast<rlim_t>(fd_) < SoftLimit(RLIMIT_NOFILE) / 2;
}

std::optional<Mapping> Mapping::Map(size_t bytes, int protection, int flags, int fd) {
  void* const data = mmap(nullptr, bytes, protection, flags, fd, 0);
  if (data == MAP_FAILED) return std::nullopt;  // NOLINT(performance-no-int-to-ptr)
  return Mapping(data, bytes);
}

std::optional<Mapping> Mapping::Private(size_t bytes) {
  return Map(bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
}

std::optional<Mapping> Mapping::Shareable(size_t bytes, Descriptor& file) {
  // A larger file would bring SIGXFSZ.
  if (bytes > SoftLimit(RLIMIT_FSIZE)) return std::nullopt;
  Descriptor made(memfd_create("dquob", MFD_CLOEXEC | MFD_ALLOW_SEALING));
  if (!made.is_spare() || ftruncate(made.get(), static_cast<off_t>(bytes)) != 0)
    return std::nullopt;
  std::optional<Mapping> mapping = Map(bytes, PROT_READ | PROT_WRITE, MAP_SHARED, made.get());
  constexpr int kSeals = F_SEAL_SHRINK | F_SEAL_GROW | kSealFutureWrites | F_SEAL_SEAL;
  if (!mapping || fcntl(made.get(), F_ADD_SEALS, kSeals) != 0) return std::nullopt;
  file = std::move(made);
  return mapping;
}

std::optional<Mapping> Mapping::OfPeer(const Descriptor& file) {
  const int seals = fcntl(file.get(), F_GET_SEALS);
  struct stat facts {};
  if (seals < 0 || (seals & F_SEAL_SHRINK) == 0 || fstat(file.get(), &facts) != 0) {
    return std::nullopt;
  }
  return Map(facts.st_size, PROT_READ, MAP_SHARED, file.get());
}

Mapping::~Mapping() {
  if (data_ != nullptr) munmap(data_, size_);
}

bool Mapping::ReplaceWith(Mapping pages) const {
  if (mremap(pages.data_, size_, size_, MREMAP_MAYMOVE | MREMAP_FIXED, data_) != data_)
    return false;
  pages.data_ = nullptr;
  return true;
}

void Mapping::Unshare(const Descriptor& file) const {
  constexpr int kFlags = MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE;
  [[maybe_unused]] const void* const same =
      file ? mmap(data_, size_, PROT_READ | PROT_WRITE, kFlags, file.get(), 0)
           : mmap(data_, size_, PROT_NONE, kFlags | MAP_ANONYMOUS, -1, 0);
}

void Mapping::Populate(size_t from, size_t to) const {
  from -= from % static_cast<size_t>(getpagesize());
  madvise(data_ + from, to - from, kPopulateForWriting);
}

}  // namespace dquob
