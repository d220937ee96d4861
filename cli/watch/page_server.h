#ifndef DQUOB_CLI_WATCH_PAGE_SERVER_H_
#define DQUOB_CLI_WATCH_PAGE_SERVER_H_

#include <atomic>
#include <functional>
#include <list>
#include <memory>
#include <string>
#include <string_view>
#include <thread>

#include "absl/status/statusor.h"
#include "base/doorbell.h"

namespace dquob::cli {

// Serves one page over HTTP. Its one thread waits for no client, so a client that is idle or slow
// delays no other. It keeps 64 connections, each for 30 s, and past that the oldest gives way.
class PageServer {
 public:
  struct Page {
    std::string path;
    std::string content_type;
    std::function<std::string()> write;  // On the server's thread, until the destructor returns.
  };

  // `address` is numeric, such as 127.0.0.1:9400 or [::1]:0.
  static absl::StatusOr<std::unique_ptr<PageServer>> Listen(const std::string& address, Page page);
  explicit PageServer(Page page);
  ~PageServer();

  int port() const { return port_; }

 private:
  class Visit;

  absl::Status Bind(const std::string& address);
  void Run();
  void Accept();
  void DropOldest();
  std::string Answer(std::string_view request) const;

  const Page page_;
  const EventDoorbell stop_;
  std::atomic<bool> is_stopping_ = false;
  int listener_ = -1;
  int port_ = 0;
  Instant accepts_from_ = Instant::min();
  std::list<Visit> visits_;  // The oldest first.
  std::thread thread_;
};

}  // namespace dquob::cli

#endif  // DQUOB_CLI_WATCH_PAGE_SERVER_H_
