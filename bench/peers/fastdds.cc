// Fast DDS on shared memory: one writer, and readers of a content-filtered topic.
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <fastdds/dds/domain/DomainParticipant.hpp>
#include <fastdds/dds/domain/DomainParticipantFactory.hpp>
#include <fastdds/dds/log/Log.hpp>
#include <fastdds/dds/publisher/DataWriter.hpp>
#include <fastdds/dds/publisher/DataWriterListener.hpp>
#include <fastdds/dds/publisher/Publisher.hpp>
#include <fastdds/dds/subscriber/DataReader.hpp>
#include <fastdds/dds/subscriber/DataReaderListener.hpp>
#include <fastdds/dds/subscriber/SampleInfo.hpp>
#include <fastdds/dds/subscriber/Subscriber.hpp>
#include <fastdds/dds/topic/IContentFilterFactory.hpp>
#include <iostream>
#include <latch>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/status.h"
#include "bench/harness/events.h"
#include "bench/harness/fan_out.h"
#include "bench/harness/peer.h"
#include "bench/harness/side.h"
#include "fastdds/rtps/transport/UDPv4TransportDescriptor.h"
#include "fastdds/rtps/transport/shared_mem/SharedMemTransportDescriptor.h"
#include "fastrtps/utils/IPLocator.h"
#include "samplePubSubTypes.h"
#include "sampleTypeObject.h"

namespace dquob::bench {
namespace {

namespace dds = eprosima::fastdds::dds;
namespace rtps = eprosima::fastrtps::rtps;
namespace transport = eprosima::fastdds::rtps;
using eprosima::fastrtps::Duration_t;

enum class Filter { kNone, kPlugIn, kScalarSql, kStockSql };

constexpr const char* kPlugInName = "TICKET";
constexpr size_t kHeaderBytes = 4;  // Of a serialised sample.

template <typename T>
T* MustMake(T* made, std::string_view what) {
  if (made == nullptr) Fail(Cat("Fast DDS could not make ", what));
  return made;
}

void MustSucceed(const ReturnCode_t& code, std::string_view call) {
  if (code != ReturnCode_t::RETCODE_OK) Fail(Cat("Fast DDS's ", call, " gave the code ", code()));
}

// Fast DDS would print its errors on standard output, and may repeat one without end.
class FirstErrorLog : public dds::LogConsumer {
 public:
  void Consume(const dds::Log::Entry& entry) override {
    if (!std::exchange(printed_, true)) std::cerr << Cat("Fast DDS: ", entry.message, "\n");
  }

 private:
  bool printed_ = false;
};

// Reads the ticket where it lies in the serialised sample. It is its own factory.
class TicketFilter : public dds::IContentFilter, public dds::IContentFilterFactory {
 public:
  explicit TicketFilter(int pass_percent) : pass_percent_(pass_percent) {}

  bool evaluate(const SerializedPayload& payload, const FilterSampleInfo&,
                const GUID_t&) const override {
    int32_t ticket = 0;
    std::memcpy(&ticket, payload.data + kHeaderBytes + sizeof(int32_t), sizeof(ticket));
    return ticket < pass_percent_;
  }

  ReturnCode_t create_content_filter(const char*, const char*, const dds::TopicDataType*,
                                     const char*, const ParameterSeq&,
                                     dds::IContentFilter*& instance) override {
    instance = this;
    return ReturnCode_t::RETCODE_OK;
  }

  ReturnCode_t delete_content_filter(const char*, dds::IContentFilter*) override {
    return ReturnCode_t::RETCODE_OK;
  }

 private:
  int pass_percent_;
};

dds::DomainParticipantQos ParticipantQos(const Settings& settings, int id) {
  dds::DomainParticipantQos qos;
  qos.wire_protocol().participant_id = id;
  qos.transport().use_builtin_transports = false;

  const auto memory = std::make_shared<transport::SharedMemTransportDescriptor>();
  memory->segment_size(64 << 20);
  memory->max_message_size(4 << 20);
  // A message that finds the queue full is dropped, and has to be asked for again.
  memory->port_queue_capacity(16'384);
  qos.transport().user_transports.push_back(memory);
  // A participant's messages must fit all its transports, so UDP cuts a large sample into fragments
  // even on shared memory.
  if (settings["udp"] == 0) return qos;

  const auto udp = std::make_shared<transport::UDPv4TransportDescriptor>();
  udp->interfaceWhiteList = {"127.0.0.1"};
  qos.transport().user_transports.push_back(udp);
  rtps::Locator_t loopback;
  rtps::IPLocator::setIPv4(loopback, "127.0.0.1");
  qos.wire_protocol().builtin.initialPeersList.push_back(loopback);
  qos.wire_protocol().builtin.metatrafficUnicastLocatorList.push_back(loopback);
  return qos;
}

// What the writer and the readers have in common.
template <typename Qos>
Qos EndpointQos(const Settings& settings) {
  Qos qos;
  qos.reliability().kind = dds::RELIABLE_RELIABILITY_QOS;
  qos.durability().kind = dds::VOLATILE_DURABILITY_QOS;
  qos.history().kind = dds::KEEP_ALL_HISTORY_QOS;
  qos.data_sharing().off();
  qos.resource_limits().max_instances = 1;
  qos.resource_limits().max_samples = settings["history"];
  qos.resource_limits().max_samples_per_instance = settings["history"];
  // The rest are allocated during the warm-up, if they are needed, and then reused.
  qos.resource_limits().allocated_samples = 1;
  return qos;
}

class Participant {
 public:
  Participant(const Settings& settings, Filter filter, int id) : plug_in_(settings["pass"]) {
    dds::Log::ClearConsumers();
    dds::Log::RegisterConsumer(std::make_unique<FirstErrorLog>());
    dds::DomainParticipantFactory* factory = dds::DomainParticipantFactory::get_instance();
    participant_ =
        MustMake(factory->create_participant(0, ParticipantQos(settings, id)), "a participant");
    registersampleTypes();
    const dds::TypeSupport type(new SamplePubSubType());
    // The SQL filter finds the type object by this name.
    if (filter == Filter::kScalarSql) type->setName("Scalars");
    // Otherwise every sample in a history has room for the longest array.
    type->m_typeSize = settings["bytes"];
    MustSucceed(type.register_type(participant_), "register_type");
    MustSucceed(participant_->register_content_filter_factory(kPlugInName, &plug_in_),
                "register_content_filter_factory");
    topic_ =
        MustMake(participant_->create_topic("blocks", type.get_type_name(), dds::TOPIC_QOS_DEFAULT),
                 "a topic");
  }
  Participant(const Participant&) = delete;
  Participant& operator=(const Participant&) = delete;

  dds::DomainParticipant* operator->() const { return participant_; }
  dds::Topic* topic() const { return topic_; }

 private:
  TicketFilter plug_in_;
  dds::DomainParticipant* participant_ = nullptr;
  dds::Topic* topic_ = nullptr;
};

// Takes each sample on the transport's own thread, which saves a hand-off.
class Reader : public dds::DataReaderListener {
 public:
  Reader(Audience& audience, size_t index, int pass_percent, std::latch& matched)
      : audience_(audience), index_(index), pass_percent_(pass_percent), matched_(matched) {}

  void on_subscription_matched(dds::DataReader*,
                               const dds::SubscriptionMatchedStatus& status) override {
    if (status.current_count_change > 0) matched_.count_down();
  }

  void on_data_available(dds::DataReader* reader) override {
    thread_local Sample sample;
    dds::SampleInfo info;
    while (reader->take_next_sample(&sample, &info) == ReturnCode_t::RETCODE_OK) {
      if (!info.valid_data || sample.ticket() >= pass_percent_) continue;
      audience_.Take(index_, DigestOfScalars(sample) + Digest(sample.values()),
                     sample.timestep() < 0);
    }
  }

 private:
  Audience& audience_;
  size_t index_;
  int pass_percent_;
  std::latch& matched_;
};

[[noreturn]] void ReadSamples(const Settings& settings, Filter filter, const Link& link) {
  const size_t subscribers = settings["subscribers"];
  Audience audience(link, subscribers);
  link.Receive();
  const Participant participant(settings, filter, 1);
  dds::TopicDescription* topic = participant.topic();
  if (filter != Filter::kNone) {
    topic = MustMake(participant->create_contentfilteredtopic(
                         "passing", participant.topic(), Cat("ticket < ", settings["pass"]), {},
                         filter == Filter::kPlugIn ? kPlugInName : dds::sqlfilter_name),
                     "a filter");
  }
  dds::Subscriber* subscriber =
      MustMake(participant->create_subscriber(dds::SUBSCRIBER_QOS_DEFAULT), "a subscriber");
  auto qos = EndpointQos<dds::DataReaderQos>(settings);
  qos.reliable_reader_qos().times.heartbeatResponseDelay = Duration_t(0, 0);
  qos.reliable_reader_qos().times.initialAcknackDelay = Duration_t(0, 1'000'000);

  std::latch matched(subscribers);
  std::deque<Reader> readers;
  // Only with no filter may a reader drop what does not pass.
  const int wanted = filter == Filter::kNone ? settings["pass"] : 100;
  for (size_t i = 0; i < subscribers; ++i) {
    Reader& reader = readers.emplace_back(audience, i, wanted, matched);
    MustMake(subscriber->create_datareader(topic, qos, &reader), "a reader");
  }
  matched.wait();
  link.Send("subscribed");
  link.Receive();
  std::_Exit(0);
}

Sample ToSample(const Block& block) {
  Sample sample;
  sample.timestep(block.timestep());
  sample.ticket(block.ticket());
  sample.species(block.species());
  sample.level_min(block.level_min());
  sample.level_max(block.level_max());
  sample.lat_min(block.lat_min());
  sample.lat_max(block.lat_max());
  sample.lon_min(block.lon_min());
  sample.lon_max(block.lon_max());
  sample.quality(block.quality());
  sample.values().assign(ValuesOf(block).begin(), ValuesOf(block).end());
  return sample;
}

dds::DataWriterQos WriterQos(const Settings& settings) {
  auto qos = EndpointQos<dds::DataWriterQos>(settings);
  qos.reliable_writer_qos().times.heartbeatPeriod = Duration_t(settings["heartbeat_us"] / 1e6L);
  qos.reliable_writer_qos().times.nackResponseDelay = Duration_t(0, 0);
  qos.reliable_writer_qos().times.initialHeartbeatDelay = Duration_t(0, 1'000'000);
  qos.publish_mode().kind =
      settings["async"] != 0 ? dds::ASYNCHRONOUS_PUBLISH_MODE : dds::SYNCHRONOUS_PUBLISH_MODE;
  // Readers beyond this number, by default 32, are sent everything and filter for themselves.
  qos.writer_resource_limits().reader_filters_allocation =
      eprosima::fastrtps::ResourceLimitedContainerConfig::fixed_size_configuration(
          settings["subscribers"]);
  return qos;
}

class MatchCounter : public dds::DataWriterListener {
 public:
  explicit MatchCounter(size_t readers) : matched_(readers) {}

  void on_publication_matched(dds::DataWriter*,
                              const dds::PublicationMatchedStatus& status) override {
    if (status.current_count_change > 0) matched_.count_down(status.current_count_change);
  }

  void Wait() const { matched_.wait(); }

 private:
  std::latch matched_;
};

// Both processes end without taking Fast DDS down, which is slow. Their namespace holds its files.
template <Filter kFilter>
Numbers WriteSamples(const Settings& settings) {
  Peer audience(Peer::In::kProcess,
                [&](const Link& link) { ReadSamples(settings, kFilter, link); });
  const Participant participant(settings, kFilter, 0);
  dds::Publisher* publisher =
      MustMake(participant->create_publisher(dds::PUBLISHER_QOS_DEFAULT), "a publisher");
  MatchCounter readers(settings["subscribers"]);
  dds::DataWriter* writer = MustMake(
      publisher->create_datawriter(participant.topic(), WriterQos(settings), &readers), "a writer");
  audience.link().Send("published");

  const Broadcast broadcast(settings);
  std::vector<Sample> samples;
  for (const Buffer& event : broadcast.events()) samples.push_back(ToSample(BlockOf(event)));
  audience.link().Receive();
  readers.Wait();

  const auto send = [&](size_t index) {
    ReturnCode_t code;
    do {
      code = writer->write(&samples[index], dds::HANDLE_NIL);
    } while (code == ReturnCode_t::RETCODE_TIMEOUT);
    MustSucceed(code, "write");
  };
  const Numbers figures = broadcast.Run({&audience}, send, [] {});
  audience.link().Send("done");
  audience.Join();
  Finish(figures);
}

const Numbers kDefaults =
    FanOutDefaults({{"history", 100}, {"async", 0}, {"udp", 0}, {"heartbeat_us", 2000}});

const Registration kUnfiltered({"fastdds", "Fast DDS with a plain topic", kDefaults,
                                WriteSamples<Filter::kNone>});
const Registration kPlugIn({"fastdds_plug_in", "Fast DDS with a hand-written IContentFilter",
                            kDefaults, WriteSamples<Filter::kPlugIn>});
const Registration kScalarSql({"fastdds_scalar_sql",
                               "Fast DDS with its SQL filter, and a type object of the scalars",
                               kDefaults, WriteSamples<Filter::kScalarSql>});
const Registration kStockSql({"fastdds_sql", "Fast DDS with its SQL filter", kDefaults,
                              WriteSamples<Filter::kStockSql>});

}  // namespace
}  // namespace dquob::bench
