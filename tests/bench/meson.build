test('link', python, args: ['-B', files('link_test.py'), link_tool], timeout: 120)
test_parts += link_tool
test('measure', python, args: ['-B', files('measure_test.py')])
