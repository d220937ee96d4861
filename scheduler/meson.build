bundles += {
  'scheduler': files('ready_queue.cc', 'scheduler.cc', 'strand.cc', 'task.cc'),
}
