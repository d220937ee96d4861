bundles += {
  'api': files('api/node.cc', 'api/plan.cc', 'api/publisher.cc', 'api/rule.cc', 'api/subscription.cc'),
  'core': files('api/core.cc', 'catalog/directory.cc', 'subscriptions/explain.cc', 'monitor/stats.cc', 'dataflow/ticker.cc', 'catalog/waits.cc'),
  'costs': files('monitor/costs.cc', 'monitor/stat_channels.cc', 'protocol/stats_messages.cc'),
  'surveys': files(
    'placement/auto_placement.cc',
    'placement/link_probe.cc',
    'placement/sample_keeper.cc',
    'placement/cost_collector.cc',
    'placement/cost_collector_trial.cc',
  ),
  'feeds': files(
    'catalog/feed.cc',
    'server/hosted_feed.cc',
    'api/item_source.cc',
    'client/remote_stream.cc',
    'catalog/source_feed.cc',
    'monitor/system_channel.cc',
    'client/upstream.cc',
  ),
  'mirrors': files('client/fetch.cc', 'client/channel_copy.cc', 'client/channel_copy_streams.cc', 'client/pending_taps.cc'),
  'queries': files('dataflow/local_query.cc', 'subscriptions/subscription_part.cc', 'subscriptions/route.cc'),
  'sharing': files('dataflow/deferred_taps_job.cc', 'dataflow/shared_queries.cc'),
  'rules': files(
    'rules/deployment.cc',
    'monitor/housekeeping.cc',
    'dataflow/rewiring.cc',
    'rules/rule_book.cc',
    'dataflow/running_rule.cc',
    'dataflow/running_rule_links.cc',
  ),
  'restarts': files(
    'server/hosted_feed_runs.cc',
    'rules/kept_rules.cc',
    'api/rejoin.cc',
    'rules/rule_book_runs.cc',
    'rules/rule_book_state.cc',
    'rules/state_folder.cc',
  ),
  'server': files(
    'catalog/awaited_channels.cc',
    'server/key_quota.cc',
    'protocol/messages.cc',
    'server/server.cc',
    'server/server_checks.cc',
    'server/server_requests.cc',
  ),
}
bundles += {'reoptimiser': files('monitor/reoptimiser.cc')}
bundles += {'stored': files('stores/store_threads.cc', 'stores/stored.cc', 'stores/stored_relay.cc')}
bundles += {'c': files('c/next_event.cc', 'c/options.cc', 'c/producer.cc')}
bundles += {'replay': files('api/replay.cc', 'api/republisher.cc', 'api/standing_channels.cc')}
