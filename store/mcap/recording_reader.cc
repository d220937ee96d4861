#include <algorithm>
#include <utility>

#include "base/names.h"
#include "base/status.h"
#include "dquob/recording.h"
#include "schemas/formats/text/input.h"
#include "store/mcap/item_decoder.h"
#include "store/mcap/scanner.h"
#include "store/mcap/summary.h"
#include "store/mcap/time_merge.h"

namespace dquob {
namespace {

constexpr size_t kMergeWindowBytes = size_t{64} << 20;
constexpr size_t kMaxTopicsListed = 20;

bool IsLast(const mcap::Finding& finding) {
  return finding.kind == mcap::Finding::Kind::kCut || finding.kind == mcap::Finding::Kind::kEnd;
}

absl::Status NoSuchTopic(std::string_view name, const mcap::ItemDecoder& decoder) {
  std::vector<std::string> names;
  std::string listed;
  for (const Topic& topic : decoder.catalog().topics()) {
    names.push_back(topic.name);
    if (names.size() > kMaxTopicsListed) continue;
    listed += Cat(listed.empty() ? "" : ", ", reading::Shown(topic.name));
  }
  if (names.size() > kMaxTopicsListed)
    listed += Cat(" and ", names.size() - kMaxTopicsListed, " more");
  const std::string& fault = decoder.first_fault();
  return absl::NotFoundError(Cat("there is no topic '", name, "'",
                                 names.empty() ? ", nor any other" : " among ", listed,
                                 Suggestion(name, names), fault.empty() ? "" : "\nnote: ", fault));
}

}  // namespace

class RecordingReader::Impl {
 public:
  Impl(std::string name, std::unique_ptr<mcap::Source> source, RecordingReaderOptions options)
      : name_(std::move(name)),
        options_(std::move(options)),
        source_(std::move(source)),
        scanner_(*source_, options_.max_chunk_bytes) {}

  absl::Status Open() {
    DQUOB_RETURN_IF_ERROR(scanner_.Start());
    std::optional<mcap::Summary> summary = mcap::ReadSummary(*source_, options_);
    if (summary) {
      skips_ = std::move(summary->skips);
      chunks_ = std::move(summary->chunks);
    }
    scanner_.UseIndex(skips_, chunks_);
    decoder_.emplace(name_, options_, scanner_.has_notes(),
                     summary ? std::move(summary->catalog) : mcap::Catalog());
    if (!source_->size()) {
      while (!ended_ && decoder_->items().empty() && !HasAllAskedFor()) {
        DQUOB_RETURN_IF_ERROR(Step());
      }
    } else if (!summary || !scanner_.has_notes()) {
      // A topic that cannot be read is refused without a pass through the file.
      if (HasAllAskedFor()) DQUOB_RETURN_IF_ERROR(Choose());
      const bool knows_topics = summary && summary->statistics;
      if (!knows_topics || (!options_.lateness && decoder_->ReadsAny())) {
        DQUOB_RETURN_IF_ERROR(Survey());
      }
    }
    decoder_->Freeze();
    if (!scanner_.has_notes() && decoder_->catalog().mentions_notes() && options_.on_warning) {
      options_.on_warning(Cat(name_, ": another program rewrote this recording, and left out its ",
                              "steps, sources, gaps and ends"));
    }
    return Choose();
  }

  absl::StatusOr<std::optional<RecordedItem>> Next() {
    while (fault_.ok()) {
      if (std::optional<RecordedItem> next = merge_->Pop()) return next;
      std::deque<RecordedItem>& items = decoder_->items();
      if (!items.empty()) {
        merge_->Push({places_[items.front().topic], std::move(items.front().item)});
        items.pop_front();
      } else if (ended_) {
        return std::nullopt;
      } else {
        fault_ = Prefixed(name_, Step());
      }
    }
    return fault_;
  }

  const std::vector<Topic>& topics() const { return topics_; }
  void PutFirst(size_t topic) { merge_->PutFirst(topic); }
  bool damaged() const { return decoder_->damaged(); }

 private:
  bool HasAllAskedFor() const {
    return !options_.topics.empty() && std::ranges::all_of(options_.topics, [&](const auto& name) {
      return decoder_->catalog().Find(name).has_value();
    });
  }

  absl::Status Survey() {
    mcap::Scanner scanner(*source_, options_.max_chunk_bytes);
    DQUOB_RETURN_IF_ERROR(scanner.Start());
    scanner.UseIndex(skips_, chunks_);
    if (scanner.has_notes()) scanner.LeaveChunksShut();
    for (bool last = false; !last;) {
      DQUOB_ASSIGN_OR_RETURN(const mcap::Finding finding, scanner.Next());
      decoder_->Survey(finding);
      last = IsLast(finding);
    }
    decoder_->EndSurvey();
    return absl::OkStatus();
  }

  absl::Status Step() {
    DQUOB_ASSIGN_OR_RETURN(const mcap::Finding finding, scanner_.Next());
    decoder_->Decode(finding, scanner_.place());
    ended_ = IsLast(finding);
    return absl::OkStatus();
  }

  // Settles `topics_`, and what goes by their places.
  absl::Status Choose() {
    const mcap::Catalog& catalog = decoder_->catalog();
    std::vector<size_t> chosen;
    for (const std::string& name : options_.topics) {
      const std::optional<size_t> topic = catalog.Find(name);
      if (!topic) return NoSuchTopic(name, *decoder_);
      DQUOB_RETURN_IF_ERROR(catalog.topics()[*topic].problem);
      if (std::ranges::count(chosen, *topic) > 0) return Invalid("'", name, "' is asked for twice");
      chosen.push_back(*topic);
    }
    while (options_.topics.empty() && chosen.size() < catalog.topics().size()) {
      chosen.push_back(chosen.size());
    }
    // A pipe may be live, and then must not wait for its quietest topic.
    merge_.emplace(chosen.size(), source_->size() ? kMergeWindowBytes : 0);
    places_.resize(catalog.topics().size());
    topics_.clear();
    for (const size_t index : chosen) {
      places_[index] = topics_.size();
      Topic& topic = topics_.emplace_back(catalog.topics()[index]);
      if (!topic.problem.ok()) merge_->Leave(places_[index]);
      if (!scanner_.has_notes()) topic.time_field = topic.step_field = "";
    }
    return absl::OkStatus();
  }

  const std::string name_;
  const RecordingReaderOptions options_;
  const std::unique_ptr<mcap::Source> source_;
  std::vector<mcap::Extent> skips_;
  std::vector<uint64_t> chunks_;
  mcap::Scanner scanner_;
  std::optional<mcap::ItemDecoder> decoder_;
  std::optional<mcap::TimeMerge> merge_;
  std::vector<Topic> topics_;
  std::vector<size_t> places_;  // In `topics_`, by place in the catalog.
  bool ended_ = false;
  absl::Status fault_;
};

absl::StatusOr<RecordingReader> RecordingReader::Open(const std::string& path,
                                                      const RecordingReaderOptions& options) {
  if (options.since_ns && options.until_ns && *options.since_ns >= *options.until_ns) {
    return Invalid("the time range is empty: it must end after it begins");
  }
  if (options.lateness && *options.lateness < absl::ZeroDuration()) {
    return Invalid("lateness cannot be negative");
  }
  const std::string name = path == "-" ? "stdin" : path;
  auto source = mcap::Source::Open(path, options.on_read);
  if (!source.ok()) return Prefixed(name, source.status());
  auto impl = std::make_unique<Impl>(name, *std::move(source), options);
  DQUOB_RETURN_IF_ERROR(Prefixed(name, impl->Open()));
  return RecordingReader(std::move(impl));
}

RecordingReader::RecordingReader(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}
RecordingReader::RecordingReader(RecordingReader&&) noexcept = default;
RecordingReader& RecordingReader::operator=(RecordingReader&&) noexcept = default;
RecordingReader::~RecordingReader() = default;

const std::vector<Topic>& RecordingReader::topics() const { return impl_->topics(); }
absl::StatusOr<std::optional<RecordedItem>> RecordingReader::Next() { return impl_->Next(); }
void RecordingReader::PutFirst(size_t topic) { impl_->PutFirst(topic); }
bool RecordingReader::damaged() const { return impl_->damaged(); }

}  // namespace dquob
