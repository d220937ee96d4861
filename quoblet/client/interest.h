#ifndef DQUOB_QUOBLET_CLIENT_INTEREST_H_
#define DQUOB_QUOBLET_CLIENT_INTEREST_H_

#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <string>

#include "channels/session/connection.h"
#include "quoblet/catalog/awaited.h"

namespace dquob {

// The ids of subscribers, by the channel that they read.
using ReaderIds = std::map<std::string, std::set<uint64_t>>;

// Keeps one node told of what the readers here await, and of who they are. Only one request is
// outstanding at a time, so a cut link cannot reorder them. For the loop's thread only.
class Interest : public std::enable_shared_from_this<Interest> {
 public:
  Interest(std::shared_ptr<Connection> connection, uint64_t node_id);

  AwaitSet& awaited() { return awaited_; }
  void ReportReaders(ReaderIds readers);
  // The next session is told everything.
  void OnSessionLost();

 private:
  void Send();
  std::unique_ptr<wire::AwaitedT> Describe(const std::string& name) const;

  const std::shared_ptr<Connection> connection_;
  const uint64_t node_id_;
  AwaitSet awaited_;
  ReaderIds readers_;
  std::set<std::string> changed_;  // Since the last request.
  bool readers_changed_ = false;
  bool is_outstanding_ = false;
};

}  // namespace dquob

#endif  // DQUOB_QUOBLET_CLIENT_INTEREST_H_
