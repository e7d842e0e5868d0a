# What a cross build checks in place of the scripts that call the compiler and run what it makes:
# the headers, and programs that link the libraries as a user's would, which on Windows means DLLs.

header_compilers = {'c11': [cc.cmd_array(), get_option('c_args'), '-x', 'c', '-std=c11', '-Wpedantic']}
user_programs = {'format': golden_tests['format']}
# Without a C++ compiler in the cross file, Meson would take this machine's.
if system != 'linux' and add_languages('cpp', native: false, required: false)
  cpp = meson.get_compiler('cpp')
  header_compilers += {'c++17': [cpp.cmd_array(), get_option('cpp_args'), '-x', 'c++', '-std=c++17']}
  foreach name : ['layer', 'macros'] + ('net' in addons ? ['game'] : [])
    user_programs += {'cpp-' + name: files('../cpp' / name + '.cpp')}
  endforeach
endif

foreach language, command : header_compilers
  test(
    'headers-' + language,
    find_program('../build/headers.sh'),
    args: [meson.project_source_root() / 'include', command, public_args],
    suite: 'platform',
    kwargs: test_defaults,
  )
endforeach

all_linked = []
foreach name, library : linked
  all_linked += library
endforeach
foreach name, sources : user_programs
  program = executable(
    'linked-' + name,
    sources,
    c_args: '-DWEFT_SOURCE_DIR="@0@"'.format(meson.project_source_root()),
    link_args: system == 'windows' ? ['-static-libgcc', '-static-libstdc++'] : [],
    include_directories: [public_include, include_directories('..')],
    link_with: all_linked,
    dependencies: threads_dep,
  )
  test('linked-' + name, program, args: name + '.weft', suite: 'platform', kwargs: test_defaults)
endforeach
