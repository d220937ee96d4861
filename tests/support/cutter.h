#ifndef DQUOB_TESTS_SUPPORT_CUTTER_H_
#define DQUOB_TESTS_SUPPORT_CUTTER_H_

#include <atomic>
#include <cstdint>
#include <string>
#include <thread>

namespace dquob {

// A TCP link on loopback that can be cut or frozen. Thread-safe.
class Cutter {
 public:
  // `target` is a node's endpoint, tcp://127.0.0.1:PORT.
  explicit Cutter(const std::string& target);
  Cutter(const Cutter&) = delete;
  Cutter& operator=(const Cutter&) = delete;
  ~Cutter();

  // What to connect to in place of the target.
  const std::string& endpoint() const { return endpoint_; }

  // Closes every connection, and loses what is on its way.
  void Cut() { Command(kCut); }
  // Passes nothing on, and closes nothing, until it is thawed.
  void Freeze() { Command(kFreeze); }
  void Thaw() { Command(kThaw); }

 private:
  enum Order : uint8_t { kNone, kCut, kFreeze, kThaw, kStop };

  // Returns once it has been carried out.
  void Command(Order order);
  void Run();

  const uint16_t target_port_;
  const int listener_;
  const int bell_;
  std::string endpoint_;
  std::atomic<Order> order_ = kNone;
  std::thread thread_;
};

}  // namespace dquob

#endif  // DQUOB_TESTS_SUPPORT_CUTTER_H_
