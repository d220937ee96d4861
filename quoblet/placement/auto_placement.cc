#include "quoblet/placement/auto_placement.h"

#include <algorithm>
#include <utility>

#include "base/status.h"
#include "introspect/cost_words.h"
#include "introspect/window_channels.h"
#include "quoblet/placement/cost_collector.h"
#include "quoblet/protocol/messages.h"
#include "quoblet/protocol/stats_messages.h"
#include "quoblet/subscriptions/placement_name.h"
#include "schemas/formats/text/units.h"

namespace dquob {
namespace {

constexpr char kOnlyPicks[] = "it only picks rows and columns, which costs less than sending them";
constexpr char kNotTaken[] = "no other node can run all of it";

// Empty if one is missing.
Sources FindSources(const Directory& directory, const QueryRequest& request) {
  Sources sources;
  for (const std::string& name : request.text.script.Sources()) {
    const auto claim = request.claims.find(name);
    const absl::StatusOr<Supply> source = directory.Find(
        name, request.from, claim != request.claims.end() ? &claim->second : nullptr);
    if (!source.ok()) return {};
    sources.emplace(source->spec->type.name, *source);
  }
  return sources;
}

bool HasRemote(const Sources& sources) {
  return std::ranges::any_of(sources, [](const auto& each) { return !each.second.is_local(); });
}

Placement PlacementOf(size_t site, size_t sites) {
  if (site + 1 == sites) return Placement::kSink;
  return site == 0 ? Placement::kSource : Placement::kRelay;
}

// The one run of another node that the query reads; null if it has more, or more could join it. Two
// streams need not merge several runs in the same order, so no seam could divide them alike.
const FeedSpec* SoleRun(const Sources& sources) {
  if (sources.size() != 1 || !HasRemote(sources)) return nullptr;
  const Supply& supply = sources.begin()->second;
  return supply.runs.size() == 1 && !supply.may_grow ? supply.runs.front().spec.get() : nullptr;
}

// Where the query goes if nothing is measured. The reason is empty if measuring could change that.
PlacementChoice UsualChoice(bool measures, const QueryRequest& request, const Sources& sources) {
  if (!HasRemote(sources)) return {Placement::kSource, "its channels are here"};
  if (request.placement != Placement::kAuto) return {request.placement, "that was asked for"};
  if (SoleSupplier(sources) == nullptr) {
    return {Placement::kSink, "its channels come from several nodes"};
  }
  const bool is_relayed = std::ranges::any_of(
      sources, [](const auto& source) { return source.second.spec->path.size() > 1; });
  const Placement nearest = is_relayed ? Placement::kRelay : Placement::kSource;
  // Rules that steer by a link's figures can relieve it only from the end that sends.
  if (std::ranges::any_of(request.text.script.Sources(), IsSystemName)) {
    return {nearest, "it reads that node's own statistics"};
  }
  if (request.text.script.OnlyPicks()) return {nearest, kOnlyPicks};
  return {nearest, measures ? "" : "this node measures nothing"};
}

// Settles the choice, if that is still open, and notes what was found.
void Apply(LinkProbe& links, const std::shared_ptr<Upstream>& upstream, Findings findings,
           bool only_explains, PlacedRequest& placed) {
  const std::vector<Site>& path = findings.path;
  const bool is_open = placed.choice.reason.empty();
  if (findings.measured_ert_ns) {
    placed.notes = {Cat("measured ERT: ", FormatNanoseconds(*findings.measured_ert_ns),
                        ", for a subscriber that has this query")};
  }
  if (!findings.moved.empty())
    placed.notes.push_back(
        Cat("moved: a subscriber that has this query now runs ", findings.moved));
  placed.needs_reviews &= findings.why_fixed.empty();
  placed.load = findings.load;
  if (!findings.load) {
    const size_t usual = UsualSite(path);
    if (!is_open) return;
    placed.choice = {PlacementOf(usual, path.size()),
                     usual + 1 == path.size() ? kNotTaken : findings.no_trial};
    return;
  }
  const Workload& load = *findings.load;
  const SiteChoice choice = ChooseSite(path, load);
  placed.notes.insert(placed.notes.begin(),
                      Cat("predicted ERT: ", DescribePredictions(choice, path)));
  placed.notes.push_back(Cat("trial: ", DescribeWorkload(load)));
  if (!is_open) return;
  placed.choice = {PlacementOf(choice.site, path.size()), ReasonFor(choice, path, load)};
  const bool at_sink = placed.choice.placement == Placement::kSink;
  placed.request.stays_here = at_sink;
  if (choice.site != choice.usual && !at_sink) placed.request.placement = Placement::kSource;
  if (only_explains) return;
  const double bytes =
      at_sink ? load.admitted * load.admitted_bytes : load.pass_probability * load.result_bytes;
  links.Expect(upstream, load.rate * bytes);
}

// Whether the move is to a relay that has the events anyway, and would be worth it even if the
// place that it leaves, and the links from there, had no other load.
bool StandsAlone(std::vector<Site> path, size_t from, size_t to, const Workload& load) {
  if (from > to || !path[to].has_events) return false;
  path[from].utilisation = 0;
  for (size_t i = from + 1; i <= to; ++i) path[i].hop.traffic = 0;
  return MovePolicy::IsWorthIt({Predict(path, to, load).ert(),
                                Predict(path, from, load).ert() + DelayToOthers(path, from, load)});
}

PlacementReview Weigh(const Findings& findings, Placement place) {
  PlacementReview review{.is_final = !findings.why_fixed.empty(),
                         .has_new_load = !findings.is_known,
                         .load = findings.load};
  if (!findings.load || findings.path.size() < 2) return review;
  const Workload& load = *findings.load;
  size_t here = UsualSite(findings.path);
  if (place != Placement::kRelay) here = place == Placement::kSource ? 0 : findings.path.size() - 1;
  const std::vector<Site> path = WithoutOwnLoad(findings.path, here, load);
  const SiteChoice choice = ChooseSite(path, load);
  const std::optional<Prediction>& staying = choice.predictions[here];
  const std::optional<Prediction>& moving = choice.predictions[choice.site];
  const Placement to = PlacementOf(choice.site, path.size());
  if (choice.site == here || to == place || !staying || !moving) return review;
  review.better = {moving->ert() + DelayToOthers(path, choice.site, load),
                   staying->ert() + DelayToOthers(path, here, load)};
  review.stands_alone = StandsAlone(path, here, choice.site, load);
  review.choice = {to, ReasonForMove(choice, path, load, here)};
  return review;
}

PlacedRequest WithItsReason(PlacedRequest placed) {
  placed.notes.insert(placed.notes.begin(), Cat("placement: ", Describe(placed.choice)));
  return placed;
}

}  // namespace

void Placer::Place(QueryRequest request, bool only_explains,
                   const Done<absl::StatusOr<PlacedRequest>>& done) {
  const Sources sources = FindSources(directory_, request);
  const std::shared_ptr<Upstream> upstream = Upstream::Of(SoleSupplier(sources));
  PlacedRequest placed{.choice = UsualChoice(settings_.optimisations.introspect, request, sources),
                       .is_remote = HasRemote(sources)};
  placed.request = std::move(request);
  const bool is_auto = placed.request.placement == Placement::kAuto;
  if (const FeedSpec* run = is_auto ? SoleRun(sources) : nullptr) {
    placed.family = run->family;
    placed.needs_reviews = placed.choice.reason.empty() && settings_.optimisations.move_queries;
  } else {
    placed.request.seam_key = 0;
  }
  const bool surveys = upstream != nullptr && settings_.optimisations.introspect &&
                       (only_explains || placed.choice.reason.empty());
  const bool says_why = is_auto && placed.is_remote;
  if (!surveys) return done(says_why ? WithItsReason(std::move(placed)) : std::move(placed));
  costs_.Survey(
      {.text = placed.request.text, .from = placed.request.from, .only_explains = only_explains},
      [this, upstream, placed, says_why, only_explains,
       done](absl::StatusOr<Findings> findings) mutable {
        if (absl::IsCancelled(findings.status())) return done(findings.status());
        if (findings.ok()) {
          Apply(costs_.links(), upstream, *std::move(findings), only_explains, placed);
        } else if (placed.choice.reason.empty()) {
          placed.choice.reason =
              Cat("its costs could not be measured: ", findings.status().message());
        }
        done(says_why ? WithItsReason(std::move(placed)) : std::move(placed));
      });
}

void Placer::Review(SurveyRequest survey, Placement place, const Done<PlacementReview>& done) {
  survey.reviews = true;
  survey.times_last_link = place == Placement::kSink;
  costs_.Survey(std::move(survey), [place, done](const absl::StatusOr<Findings>& findings) {
    done(findings.ok() ? Weigh(*findings, place) : PlacementReview());
  });
}

std::optional<PlacedRequest> Placer::Redirect(QueryRequest request, uint64_t family,
                                              PlacementChoice choice) const {
  const Sources sources = FindSources(directory_, request);
  const FeedSpec* const run = SoleRun(sources);
  if (run == nullptr || run->family != family || run->end) return std::nullopt;
  if (choice.placement == Placement::kRelay && run->path.size() == 1)
    choice.placement = Placement::kSource;
  request.claims[request.text.script.Sources().front()].runs = {run->run};
  request.stays_here = choice.placement == Placement::kSink;
  if (choice.placement == Placement::kSource) request.placement = Placement::kSource;
  request.moved = Describe(choice);
  return PlacedRequest{
      .request = std::move(request), .choice = std::move(choice), .is_remote = true};
}

PlacementChoice Outcome(const PlacedRequest& placed, bool was_shipped) {
  const QueryRequest& request = placed.request;
  const bool is_the_relay = request.from.empty() && request.placement == Placement::kRelay;
  const bool was_to_be_shipped =
      placed.is_remote && !is_the_relay && placed.choice.placement != Placement::kSink;
  return was_to_be_shipped && !was_shipped ? PlacementChoice{Placement::kSink, kNotTaken}
                                           : placed.choice;
}

absl::Status Placer::AnswerSurvey(const wire::SurveyT& survey,
                                  const Done<absl::StatusOr<wire::ReplyT>>& answer) {
  if (!settings_.optimisations.introspect) {
    return absl::UnimplementedError(Cat("'", settings_.options.name, "' measures nothing"));
  }
  if (!survey.query) {
    wire::ReplyT reply;
    reply.findings = std::make_unique<wire::FindingsT>();
    reply.findings->padding.resize(std::min(survey.padding, kMostPadding));
    answer(std::move(reply));
    return absl::OkStatus();
  }
  DQUOB_ASSIGN_OR_RETURN(QueryText text,
                         FromWire(survey.query.get(), "query", settings_.options.limits));
  SurveyRequest request{.text = std::move(text),
                        .for_peer = true,
                        .only_explains = survey.compare,
                        .reviews = survey.reviews,
                        .tries_again = survey.tries_again};
  if (survey.known) request.known = FromWire(*survey.known);
  costs_.Survey(std::move(request), [answer](const absl::StatusOr<Findings>& findings) {
    if (!findings.ok()) return answer(findings.status());
    wire::ReplyT reply;
    reply.findings = ToWire(*findings);
    answer(std::move(reply));
  });
  return absl::OkStatus();
}

}  // namespace dquob
