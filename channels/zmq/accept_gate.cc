#include "channels/zmq/accept_gate.h"

#include <fcntl.h>
#include <sys/epoll.h>
#include <sys/stat.h>

#include <chrono>
#include <filesystem>
#include <fstream>
#include <locale>
#include <sstream>
#include <string>
#include <system_error>
#include <thread>
#include <vector>

#include "absl/strings/numbers.h"
#include "base/clock.h"
#include "base/status.h"

namespace dquob {
namespace {

constexpr Nanos kFirstLookAgain = std::chrono::microseconds(50);
constexpr Nanos kLastLookAgain = std::chrono::seconds(2);

struct EpollEntry {
  int epoll = -1;
  int descriptor = -1;
  uint32_t events = 0;
  uint64_t cookie = 0;
  uint64_t inode = 0;
};

// As proc(5) gives them: "tfd: 9 events: 19 data: 74253d2500000009  pos:0 ino:61af sdev:7".
void AppendEntriesOf(int epoll, std::vector<EpollEntry>& entries) {
  std::ifstream info(Cat("/proc/self/fdinfo/", epoll));
  for (std::string line; std::getline(info, line);) {
    if (!line.starts_with("tfd:")) continue;
    EpollEntry entry{.epoll = epoll};
    std::istringstream words(line);
    words.imbue(std::locale::classic());
    std::string label;
    words >> label >> entry.descriptor >> std::hex >> label >> entry.events >> label >>
        entry.cookie >> label;
    words.ignore(sizeof(" ino:"), ':') >> entry.inode;
    if (words) entries.push_back(entry);
  }
}

std::vector<EpollEntry> AllEpollEntries() {
  std::vector<EpollEntry> entries;
  std::error_code error;
  for (std::filesystem::directory_iterator each("/proc/self/fd", error), end; !error && each != end;
       each.increment(error)) {
    std::error_code closed;
    int epoll = -1;
    if (std::filesystem::read_symlink(each->path(), closed) == "anon_inode:[eventpoll]" &&
        absl::SimpleAtoi(each->path().filename().string(), &epoll)) {
      AppendEntriesOf(epoll, entries);
    }
  }
  return entries;
}

}  // namespace

std::optional<AcceptGate> AcceptGate::Shut(int listener) {
  struct stat file {};
  if (fstat(listener, &file) != 0) return std::nullopt;
  // ZeroMQ's thread must not wait, should it be admitted twice for one connection.
  fcntl(listener, F_SETFL, O_NONBLOCK);
  for (Nanos pause = kFirstLookAgain; pause < kLastLookAgain; pause *= 2) {
    const std::vector<EpollEntry> entries = AllEpollEntries();
    if (entries.empty()) break;
    for (const EpollEntry& entry : entries) {
      // ZeroMQ changes the entry no more once it has asked for input.
      if (entry.descriptor != listener || entry.inode != file.st_ino ||
          (entry.events & EPOLLIN) == 0) {
        continue;
      }
      const AcceptGate gate(listener, entry.epoll, entry.cookie);
      return gate.Report(0) ? std::optional(gate) : std::nullopt;
    }
    std::this_thread::sleep_for(pause);
  }
  return std::nullopt;
}

void AcceptGate::AdmitOne() const { Report(EPOLLIN | EPOLLONESHOT); }

bool AcceptGate::Report(uint32_t events) const {
  epoll_event wanted{.events = events, .data = {.u64 = cookie_}};
  return epoll_ctl(epoll_, EPOLL_CTL_MOD, listener_, &wanted) == 0;
}

}  // namespace dquob
