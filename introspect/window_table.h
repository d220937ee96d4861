#ifndef DQUOB_INTROSPECT_WINDOW_TABLE_H_
#define DQUOB_INTROSPECT_WINDOW_TABLE_H_

#include <cstdint>
#include <map>
#include <memory>
#include <optional>

#include "base/sync.h"
#include "query/state/window_gauge.h"

namespace dquob {

// A node's join windows by `window_id`, where actions reach them. Thread-safe.
class WindowTable {
 public:
  // Gives an id that is never used again.
  uint64_t Add(std::shared_ptr<WindowGauge> gauge);
  void Replace(uint64_t id, std::shared_ptr<WindowGauge> gauge);
  void Remove(uint64_t id);

  // Sets the window's size if one is given, and keeps `prediction` for the policy's next sample.
  // Does nothing if the window has gone.
  void Update(uint64_t id, std::optional<uint64_t> size, std::optional<double> prediction);
  std::optional<double> Prediction(uint64_t id) const;

 private:
  struct Entry {
    std::shared_ptr<WindowGauge> gauge;
    std::optional<double> prediction;
  };

  mutable Mutex mutex_;
  std::map<uint64_t, Entry> entries_ ABSL_GUARDED_BY(mutex_);
  uint64_t last_id_ ABSL_GUARDED_BY(mutex_) = 0;
};

}  // namespace dquob

#endif  // DQUOB_INTROSPECT_WINDOW_TABLE_H_
