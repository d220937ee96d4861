// How much of a pipe is read before its schema is inferred.
#ifndef DQUOB_SCHEMAS_FORMATS_TEXT_PIPE_SAMPLE_H_
#define DQUOB_SCHEMAS_FORMATS_TEXT_PIPE_SAMPLE_H_

#include <cstddef>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "schemas/formats/text/input.h"
#include "schemas/formats/text/input_buffer.h"

namespace dquob::reading {

// The most that is taken from a pipe to infer from, unless its first record is longer.
inline constexpr size_t kPipeSampleBytes = size_t{4} << 20;

// Calls `study`, which may consume `input` and says whether every column has shown its type. Until
// they all have, it waits for more and calls it again, for no longer than the options' patience and
// no more than kPipeSampleBytes. All that `study` consumes is put back.
absl::Status StudyPipe(InputBuffer& input, const InputContext& context,
                       absl::FunctionRef<absl::StatusOr<bool>()> study);

// Tells the user that `column` had no value in the sample, and is taken to hold numbers.
void WarnOfUnseenType(const InputContext& context, std::string_view column);

// The end of a message about a later value of `column` that does not fit its inferred type.
std::string InferredEarly(std::string_view column);

}  // namespace dquob::reading

#endif  // DQUOB_SCHEMAS_FORMATS_TEXT_PIPE_SAMPLE_H_
