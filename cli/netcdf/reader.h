// A NetCDF file as records, one for each index of its time dimension. docs/netcdf.md has the rules.
#ifndef DQUOB_CLI_NETCDF_READER_H_
#define DQUOB_CLI_NETCDF_READER_H_

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "cli/options/netcdf_options.h"
#include "schemas/formats/text/reader.h"

namespace dquob::cli::netcdf {

struct Opened {
  std::unique_ptr<RecordReader> reader;
  // The field that holds each record's time, or empty; and how far that falls behind its greatest.
  std::string time_field;
  absl::Duration disorder;
};

// Of `read`, it uses the callbacks and `max_record_bytes`. One thread uses all such readers.
absl::StatusOr<Opened> Open(const std::string& path, const NetcdfOptions& options,
                            const ReadOptions& read);

}  // namespace dquob::cli::netcdf

#endif  // DQUOB_CLI_NETCDF_READER_H_
