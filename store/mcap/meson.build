bundles += {
  'mcap': files(
    'catalog.cc',
    'compression.cc',
    'file_writer.cc',
    'implied_progress.cc',
    'item_decoder.cc',
    'notes.cc',
    'output_file.cc',
    'recording_reader.cc',
    'recording_writer.cc',
    'records.cc',
    'scanner.cc',
    'source.cc',
    'spool.cc',
    'summary.cc',
    'time_merge.cc',
  ),
}
