test_sources += files('budget_test.cc', 'queue_memory_test.cc', 'rule_graph_test.cc')
