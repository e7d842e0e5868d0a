# The fuzz targets. Each is NAME.c, which defines LLVMFuzzerTestOneInput, and the files in seeds/NAME/.
# NAME.dict, if there is one, lists words for libFuzzer. Beside the name go any further sources.
fuzz_targets += {
  'console': [],
  'journal': files('../fixtures/program.c', 'state.c'),
  'save': files('../fixtures/program.c', 'state.c'),
}
if get_option('samples').allowed()
  fuzz_targets += {'map': []}
endif

if system == 'windows' # The driver needs glob.
  subdir_done()
endif

# `./dev fuzz` compiles everything with this flag.
with_libfuzzer = get_option('c_args').contains('-fsanitize=fuzzer-no-link')

foreach name, sources : fuzz_targets
  if with_libfuzzer
    if name in ['journal', 'save']
      sources += files('mutate_blocks.c')
    endif
    executable('libfuzzer-' + name, name + '.c', sources, link_args: '-fsanitize=fuzzer', dependencies: test_deps)
  else
    program = executable(
      'fuzz-' + name,
      name + '.c',
      'driver.c',
      sources,
      c_args: '-DFUZZ_NAME="@0@"'.format(name),
      dependencies: test_deps,
    )
    test('fuzz-' + name, program, suite: 'fuzz', kwargs: test_defaults)
  endif
endforeach
