// Six jobs on arrays, on one thread. python_numpy_jobs.py makes the same events, and the same
// checksum of the first result.
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "base/status.h"
#include "bench/harness/peer.h"
#include "bench/harness/product.h"
#include "bench/harness/side.h"
#include "bench/harness/stream.h"
#include "dquob/node.h"
#include "dquob/record_builder.h"

namespace dquob::bench {
namespace {

constexpr size_t kDetections = 700'000;
constexpr size_t kPixels = size_t{2048} * 2048;

struct ArrayJob {
  const char* element;
  size_t length;
  uint32_t modulus;  // Each element is below it; for floats, in eighths.
  size_t pool;       // How many events take turns.
  const char* query;
};

constexpr ArrayJob kArrayJobs[] = {
    {"uint", kDetections, 71'000'000, 8,
     "SELECT array_histogram(x, 0, 71000000, 1000) AS result FROM arrays"},
    {"uint", kDetections, 512 * 512, 8, "SELECT array_bincount(x, 262144) AS result FROM arrays"},
    {"ushort", kPixels, 4096, 4,
     "SELECT CAST(greatest(x - 100, 0) AS USMALLINT) AS result FROM arrays"},
    {"ushort", kPixels, 4096, 4,
     "SELECT coarsen(reshape(x, 2048, 2048), [4, 4], 'sum') AS result FROM arrays"},
    {"ushort", kPixels, 4096, 4, "SELECT avg(x) AS result FROM arrays GROUP BY TUMBLE(64 STEPS)"},
    {"float", size_t{38} * 40 * 50, 4096, 64,
     "SELECT array_mean(reshape(x, 38, 40, 50), axis => 2) AS result FROM arrays"},
};

Record JobEvent(const Schema& schema, const ArrayJob& job, size_t number) {
  const double unit = std::string(job.element) == "float" ? 0.125 : 1;
  std::vector<double> elements(job.length);
  for (size_t i = 0; i < job.length; ++i) {
    uint64_t bits = (number * job.length + i) * 0x9E3779B97F4A7C15;
    bits = (bits ^ bits >> 31) * 0xBF58476D1CE4E5B9;
    elements[i] = static_cast<double>((bits >> 32) % job.modulus) * unit;
  }
  RecordBuilder builder(schema);
  builder.Set("x", elements);
  return Must(builder.Finish());
}

// Every result of these jobs is a whole number of 400ths.
double JobChecksum(const ValueView& result) {
  uint64_t sum = 0;
  for (size_t i = 0; i < result.size(); ++i) {
    sum += static_cast<uint64_t>(std::llround(Must(result[i].Get<double>()) * 400)) * (i % 251 + 1);
  }
  return static_cast<uint32_t>(sum);
}

Numbers RunArrayJob(const Settings& settings) {
  if (settings["job"] >= std::size(kArrayJobs)) Fail("job is from 0 to 5");
  KeepFreedMemory();
  const ArrayJob& job = kArrayJobs[settings["job"]];
  const Schema schema = Must(Schema::FromText(Cat("table Arrays { x: [", job.element, "]; }")));
  std::vector<Record> pool;
  while (pool.size() < job.pool) pool.push_back(JobEvent(schema, job, pool.size()));

  // With no workers, the query runs inside Publish and Next.
  Node node = Must(Node::Create({.workers = 0}));
  Publisher arrays = Must(node.Advertise("arrays", schema, {.allow_blocking = true}));
  Subscription results = Must(node.Subscribe(job.query));
  const size_t per_result = std::string(job.query).ends_with("STEPS)") ? 64 : 1;
  size_t published = 0;
  // A window closes with the first event of the next.
  if (per_result > 1) Must(arrays.Publish(pool[published++]));
  const auto next = [&] {
    for (size_t i = 0; i < per_result; ++i) Must(arrays.Publish(pool[published++ % pool.size()]));
    return MustBeEvent(results.Next(absl::ZeroDuration())).record;
  };
  const double checksum = JobChecksum(next()["result"]);
  Numbers figures;
  for (const double seconds : Phases(settings)) {
    const size_t before = published;
    const double start = NowSeconds();
    do {
      Clobber(next().bytes().data());
    } while (NowSeconds() < start + seconds);
    figures = Rates(published - before, pool[0].bytes().size(), NowSeconds() - start);
  }
  figures["checksum"] = checksum;
  return figures;
}

const Registration kArrayJob({"dquob_array_job",
                              "A histogram, or another of six jobs on arrays",
                              {{"job", 0}},
                              RunArrayJob});

}  // namespace
}  // namespace dquob::bench
