unit_tests += {'inspect': files('misuse.c')}

inspect_host = executable('inspect-host', 'host.c', dependencies: addon_deps['inspect'])

# The tests of the page need a browser, so they are the stage "browser" of ./dev check.
test(
  'inspect-api',
  find_program('python3'),
  args: ['-B', files('test_api.py')],
  env: {'WEFT_BUILD': meson.project_build_root(), 'ASAN_OPTIONS': 'abort_on_error=1'},
  depends: inspect_host,
  suite: 'unit',
  timeout: 120,
)
