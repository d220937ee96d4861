#ifndef DQUOB_QUERY_PUSH_WEIGH_H_
#define DQUOB_QUERY_PUSH_WEIGH_H_

#include <cstddef>
#include <cstdint>
#include <span>

#include "schemas/model.h"

namespace dquob {

// Whether a copy of `fields` of a verified `table` is sure to take more than `bytes`. It stops
// reading as soon as it knows that.
bool Outweighs(const SchemaModel& model, std::span<const Field* const> fields, const uint8_t* table,
               size_t bytes);

}  // namespace dquob

#endif  // DQUOB_QUERY_PUSH_WEIGH_H_
