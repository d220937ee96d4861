#ifndef DQUOB_QUOBLET_CATALOG_INPUT_WATCH_H_
#define DQUOB_QUOBLET_CATALOG_INPUT_WATCH_H_

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/env.h"
#include "quoblet/catalog/directory.h"
#include "quoblet/catalog/held_run.h"
#include "quoblet/catalog/start_barrier.h"

namespace dquob {

// Follows the channels of one subscriber or rule, from run to run. It awaits them, takes hold of
// one that ends while another is missing, and knows which runs its reader has had. For the loop's
// thread only.
//
// A reader calls Poll until it is true, compiles with claims(), calls Trying, and then calls
// Attached once its taps and streams are in place. While it reads, it calls Review at each change
// of the directory.
class InputWatch {
 public:
  struct Options {
    std::vector<std::string> names;  // As the query spells them.
    Suppliers from;
    Await::Urgency urgency = Await::Urgency::kBlocks;
    size_t queue_bytes = 0;       // For each run that it takes hold of.
    bool stays = false;           // Whether the reader may come back for later runs.
    bool stays_after_end = true;  // If not, it comes back only after a loss.
    // How long it waits, once it has all its channels, for a node that may have more of them.
    absl::Duration patience = absl::InfiniteDuration();
    Instant since = kNever;  // When the reader began to wait, if that was before now.
  };
  // What the reader is waiting for.
  struct Goal {
    bool needs_new_run = false;  // At least one that it has not read.
    // The channels for which a run that it has read to the end will not do.
    std::set<std::string> needs_live;
    bool needs_every_supplier = false;  // No node that may have its channels is left in doubt.
  };
  struct News {
    // The channels whose runs are all over, and have been followed by one that it has not read.
    std::set<std::string> restarted;
    std::set<std::string> over;  // Those with no run that is still going, by the catalogs.
    std::set<std::string> gone;  // Those with none on offer.
    // Not OK if a run has joined one of the channels, and cannot be added to what it reads.
    absl::Status fault;
    bool has_grown = false;  // A run has joined one, and the node that runs the query is to add it.
  };

  InputWatch(Env& env, Directory& directory, StartBarrier& barrier, Options options);

  const Suppliers& from() const { return options_.from; }

  // Whether the reader can start.
  bool Poll(const Goal& goal);
  // As of the last Poll: the first channel that was missing, or "".
  const std::string& missing() const { return missing_; }
  // As of the last Poll: a node that might also have the channels, and had not said.
  const std::optional<Gap>& unanswered() const { return unanswered_; }
  Claims claims() const;

  // Takes up the wait of a reader on another node.
  void Inherit(const Claims& claims);
  // The reader is attaching to these. Another Poll takes that back.
  void Trying(const Sources& sources);
  void Attached();
  // The reader's streams have followed their channels up to the runs that are on offer now.
  void NoteRunsFollowed();
  // Stops awaiting anything, and takes no more notice of changes.
  void Stop() { inputs_.clear(); }
  // Stops awaiting the runs on offer, which the reader cannot use.
  void PassOver();

  // Adds each run that has joined a channel to the MergedFeed among `feeds`, by the channels' own
  // spelling, if there is one. If the query runs on `shipped_to`, that node does it for the runs
  // that it offers.
  News Review(const Feeds& feeds, const std::shared_ptr<Supplier>& shipped_to = nullptr);

 private:
  struct RunId {
    uint64_t run = 0;
    uint64_t family = 0;
  };
  struct Input {
    std::string name;
    Instant since;
    std::vector<RunId> read;  // The oldest first.
    std::vector<RunId> trying;
    std::vector<RunId> passed;  // Not read, and not awaited either.
    std::vector<std::shared_ptr<HeldRun>> held;
    std::vector<uint64_t> chosen;  // By the last Poll.
    std::optional<Await> await;
    std::shared_ptr<void> ticket;
  };

  static bool Reads(const Input& input, const Offering& run);
  static Wait WaitOf(const Input& input);
  // Sets `chosen`. True if one of them is new to the reader.
  bool Choose(Input& input, bool needs_live);
  void TakeHold(Input& input);
  void Announce(Input& input, bool everything);
  void Forget(Input& input);
  std::optional<Gap> FindUnanswered();
  std::optional<std::string> DoubtAbout(const Supplier& supplier) const;
  bool IsPatient();
  bool OffersNewRun(const std::shared_ptr<Supplier>& supplier) const;
  bool IsMergedBy(const std::shared_ptr<Supplier>& supplier, const Offering& run) const;
  absl::Status Adopt(Input& input, const Offering& run, const Feeds& feeds);

  Env& env_;
  Directory& directory_;
  StartBarrier& barrier_;
  const Options options_;
  std::vector<Input> inputs_;
  std::vector<std::shared_ptr<void>> watches_;  // On `from`, while it waits.
  std::string missing_;
  std::optional<Gap> unanswered_;
  std::optional<Instant> patience_ends_;
  // Those that have offered their runs. If one then goes, its runs are held or have their Gaps.
  std::set<const Supplier*> answered_;
  bool may_grow_ = false;
};

}  // namespace dquob

#endif  // DQUOB_QUOBLET_CATALOG_INPUT_WATCH_H_
