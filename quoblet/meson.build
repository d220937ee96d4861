bundles += {
  'api': files('node.cc', 'plan.cc', 'publisher.cc', 'rule.cc', 'subscription.cc'),
  'core': files('core.cc', 'directory.cc', 'explain.cc', 'stats.cc', 'ticker.cc', 'waits.cc'),
  'costs': files('costs.cc', 'stat_channels.cc', 'stats_messages.cc'),
  'surveys': files(
    'auto_placement.cc',
    'link_probe.cc',
    'sample_keeper.cc',
    'surveyor.cc',
    'surveyor_trial.cc',
  ),
  'feeds': files(
    'feed.cc',
    'hosted_feed.cc',
    'inlet.cc',
    'remote_stream.cc',
    'source_feed.cc',
    'system_channel.cc',
    'upstream.cc',
  ),
  'mirrors': files('fetch.cc', 'mirror.cc', 'mirror_legs.cc', 'pending_taps.cc'),
  'queries': files('local_run.cc', 'query.cc', 'route.cc'),
  'sharing': files('annex_job.cc', 'shared_runs.cc'),
  'rules': files(
    'deployment.cc',
    'housekeeping.cc',
    'rewiring.cc',
    'rule_book.cc',
    'stage.cc',
    'stage_links.cc',
  ),
  'restarts': files(
    'hosted_feed_runs.cc',
    'kept_rules.cc',
    'rejoin.cc',
    'rule_book_runs.cc',
    'rule_book_state.cc',
    'state_folder.cc',
  ),
  'server': files(
    'awaited_channels.cc',
    'ledger.cc',
    'messages.cc',
    'server.cc',
    'server_checks.cc',
    'server_requests.cc',
  ),
}
bundles += {'reoptimiser': files('reoptimiser.cc')}
bundles += {'stored': files('store_threads.cc', 'stored.cc', 'stored_relay.cc')}
bundles += {'c': files('c/next_event.cc', 'c/options.cc', 'c/producer.cc')}
bundles += {'replay': files('replay.cc', 'republisher.cc', 'standing_channels.cc')}
