#include "store/mcap/file_writer.h"

#include <algorithm>
#include <cstring>

#include "base/status.h"
#include "store/mcap/notes.h"

namespace dquob::mcap {
namespace {

constexpr size_t kIndexEntryBytes = 16;

// Makes the length of the record that starts at `at` include `more` bytes that are written apart.
void Lengthen(std::string& records, size_t at, uint64_t more) {
  const uint64_t length = records.size() - at - kRecordHeadBytes + more;
  std::memcpy(records.data() + at + 1, &length, sizeof(length));
}

}  // namespace

void FileWriter::Times::Add(uint64_t time) {
  least = count++ == 0 ? time : std::min(least, time);
  greatest = std::max(greatest, time);
}

absl::Status FileWriter::WriteHeader() {
  std::string head(kMagic);
  RecordOut(head, Op::kHeader).String(/*profile*/ "").String(/*library*/ "dquob");
  AppendVersion(head);
  return out_.Write(head);
}

absl::StatusOr<uint16_t> FileWriter::WriteChannel(const Topic& topic) {
  // Outside the chunks, where they are found without unpacking any if the summary is missing.
  std::string records;
  const std::string_view binary = AsText(topic.schema.binary());
  const auto [schema, is_new] =
      schema_ids_.emplace(std::pair(topic.schema.name(), binary), schema_ids_.size() + 1);
  if (is_new) {
    RecordOut(records, Op::kSchema)
        .Put(schema->second)
        .String(topic.schema.name())
        .String(kFlatBuffers)
        .String(binary);
    schemas_ += records;
  }

  std::string metadata;
  const auto describe = [&](std::string_view key, std::string_view value) {
    if (value.empty()) return;
    RecordOut::AppendString(metadata, key);
    RecordOut::AppendString(metadata, value);
  };
  describe(kVersionKey, Cat(kNotesVersion));
  describe(kTimeFieldKey, topic.time_field);
  describe(kStepFieldKey, topic.step_field);
  const auto id = static_cast<uint16_t>(message_counts_.size() + 1);
  message_counts_[id] = 0;
  const size_t start = records.size();
  RecordOut(records, Op::kChannel)
      .Put(id)
      .Put(schema->second)
      .String(topic.name)
      .String(kFlatBuffers)
      .String(metadata);
  channels_.append(records, start);
  DQUOB_RETURN_IF_ERROR(out_.Write(records));
  return id;
}

std::string& FileWriter::chunk() {
  if (records_.empty()) RecordOut(records_, Op::kChunkNumber).Put(chunk_count_);
  return records_;
}

void FileWriter::AddMessage(const MessageHead& head, std::string_view data) {
  std::string& index = message_indexes_[head.channel];
  RecordOut::Append(index, head.log_time);
  RecordOut::Append<uint64_t>(index, chunk().size());
  RecordOut(records_, Op::kMessage)
      .Put(head.channel)
      .Put(head.sequence)
      .Put(head.log_time)
      .Put(head.log_time)
      .Raw(data);
  chunk_times_.Add(head.log_time);
  file_times_.Add(head.log_time);
}

absl::Status FileWriter::WriteChunk() {
  if (records_.empty()) return absl::OkStatus();
  const std::string_view compression = compress_ ? kZstd : "";
  std::string_view packed = records_;
  if (compress_) {
    DQUOB_ASSIGN_OR_RETURN(packed, codec_.PackZstd(records_));
  }

  std::string head;
  if (std::exchange(read_always_, false)) RecordOut(head, Op::kReadAlways).Raw({});
  const size_t chunk_at = head.size();
  const uint64_t start = out_.size() + chunk_at;
  RecordOut(head, Op::kChunk)
      .Put(chunk_times_.least)
      .Put(chunk_times_.greatest)
      .Put<uint64_t>(records_.size())
      .Put(Crc(records_))
      .String(compression)
      .Put<uint64_t>(packed.size());
  Lengthen(head, chunk_at, packed.size());
  DQUOB_RETURN_IF_ERROR(out_.Write(head));
  DQUOB_RETURN_IF_ERROR(out_.Write(packed));

  const uint64_t end = out_.size();
  std::string indexes;
  std::string offsets;
  for (const auto& [channel, entries] : message_indexes_) {
    RecordOut::Append(offsets, channel);
    RecordOut::Append<uint64_t>(offsets, end + indexes.size());
    RecordOut(indexes, Op::kMessageIndex).Put(channel).String(entries);
    message_counts_[channel] += entries.size() / kIndexEntryBytes;
  }
  DQUOB_RETURN_IF_ERROR(out_.Write(indexes));

  std::string entry;
  RecordOut(entry, Op::kChunkIndex)
      .Put(chunk_times_.least)
      .Put(chunk_times_.greatest)
      .Put(start)
      .Put(end - start)
      .String(offsets)
      .Put<uint64_t>(indexes.size())
      .String(compression)
      .Put<uint64_t>(packed.size())
      .Put<uint64_t>(records_.size());
  chunk_indexes_.Append(entry);
  ++chunk_count_;
  records_.clear();
  message_indexes_.clear();
  chunk_times_ = {};
  return absl::OkStatus();
}

std::string FileWriter::Statistics() const {
  std::string counts;
  for (const auto& [channel, count] : message_counts_) {
    RecordOut::Append(counts, channel);
    RecordOut::Append(counts, count);
  }
  std::string record;
  RecordOut(record, Op::kStatistics)
      .Put(file_times_.count)
      .Put<uint16_t>(schema_ids_.size())
      .Put<uint32_t>(message_counts_.size())
      .Put<uint32_t>(/*attachments*/ 0)
      .Put<uint32_t>(/*metadata*/ 0)
      .Put<uint32_t>(chunk_count_)
      .Put(file_times_.least)
      .Put(file_times_.greatest)
      .String(counts);
  return record;
}

absl::Status FileWriter::Finish() {
  DQUOB_RETURN_IF_ERROR(WriteChunk());
  std::string data_end;
  RecordOut(data_end, Op::kDataEnd).Put(out_.TakeCrc());
  DQUOB_RETURN_IF_ERROR(out_.Write(data_end));
  out_.TakeCrc();

  const uint64_t summary_start = out_.size();
  std::string tail;
  uint64_t group_start = summary_start;
  const auto end_group = [&](Op op, absl::Status written) {
    const uint64_t length = out_.size() - group_start;
    if (length > 0) RecordOut(tail, Op::kSummaryOffset).Put(op).Put(group_start).Put(length);
    group_start = out_.size();
    return written;
  };
  DQUOB_RETURN_IF_ERROR(end_group(Op::kSchema, out_.Write(schemas_)));
  DQUOB_RETURN_IF_ERROR(end_group(Op::kChannel, out_.Write(channels_)));
  DQUOB_RETURN_IF_ERROR(end_group(Op::kStatistics, out_.Write(Statistics())));
  DQUOB_RETURN_IF_ERROR(end_group(Op::kChunkIndex, chunk_indexes_.CopyTo(out_)));

  const size_t footer_at = tail.size();
  RecordOut(tail, Op::kFooter).Put(summary_start).Put(out_.size());
  Lengthen(tail, footer_at, sizeof(uint32_t));
  RecordOut::Append(tail, Crc(tail, out_.TakeCrc()));
  tail += kMagic;
  return out_.Write(tail);
}

}  // namespace dquob::mcap
