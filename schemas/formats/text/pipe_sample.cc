#include "schemas/formats/text/pipe_sample.h"

#include <chrono>
#include <optional>

#include "base/status.h"
#include "schemas/formats/text/escape.h"

namespace dquob::reading {

absl::Status StudyPipe(InputBuffer& input, const InputContext& context,
                       absl::FunctionRef<absl::StatusOr<bool>()> study) {
  using Clock = std::chrono::steady_clock;
  std::optional<Clock::time_point> deadline;
  for (;;) {
    input.Mark();
    const absl::StatusOr<bool> settled = study();
    input.Replay();
    if (settled.value_or(true)) return settled.status();
    // The first study may itself wait, for the first record.
    if (!deadline) deadline = Clock::now() + context.options.type_patience;
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(*deadline - Clock::now());
    const size_t held = input.data().size();
    if (input.ended() || held >= kPipeSampleBytes || left.count() <= 0 || !input.Ready(left)) {
      return absl::OkStatus();
    }
    // Any other fault is met again, once the records before it have been delivered.
    if (const absl::Status status = input.Fill(); !status.ok()) {
      return absl::IsCancelled(status) ? status : absl::OkStatus();
    }
    input.Gather(kPipeSampleBytes);
  }
}

void WarnOfUnseenType(const InputContext& context, std::string_view column) {
  context.Warn(Cat(context.name, ": ", Shown(column),
                   " has no value in the first records, and is taken to hold numbers; for another "
                   "type, or to start without waiting, give --type NAME=",
                   Printable(column), ":TYPE"));
}

std::string InferredEarly(std::string_view column) {
  return Cat("; the types were inferred from the first records, so give --type NAME=",
             Printable(column), ":TYPE, with a type such as double or string, or --schema");
}

}  // namespace dquob::reading
