# The ECS benchmark. family.h says what a family is.

ecs_families = {
  'basic': ['cases.c', 'weft.c', 'arrays.c', 'flecs.c', 'entt.cpp', 'gaia.cpp'],
  'links': ['cases.c', 'weft.c', 'arrays.c', 'flecs.c'],
  'index': ['cases.c', 'weft.c', 'arrays.c'],
  'acts': ['cases.c', 'weft.c', 'arrays.c'],
  'mixed': ['cases.c', 'weft.c', 'arrays.c', 'flecs.c', 'entt.cpp', 'gaia.cpp'],
  'steps': ['cases.c', 'weft.c', 'arrays.c'],
  'tree': ['cases.c', 'weft.c', 'arrays.c', 'flecs.c', 'entt.cpp'],
}

# Each peer that is installed: what its files need to compile and link, and their dialect.
ecs_peers = {}
flecs_dep = cc.find_library('flecs', dirs: peers_lib_dirs, required: false)
if flecs_dep.found() and cc.has_header('flecs.h', dependencies: peers_dep)
  # flecs is fastest when it is optimised together with its caller.
  lto = cc.get_id() == 'gcc' ? ['-flto'] : []
  lto_dep = declare_dependency(compile_args: lto, link_args: lto)
  ecs_peers += {'flecs': [[flecs_dep, lto_dep, threads_dep, math_dep], 'c_std=gnu11']}
endif
if has_cpp and cxx.has_header('entt/entity/registry.hpp', dependencies: peers_dep)
  ecs_peers += {'entt': [[], 'cpp_std=c++17']}
endif
if has_cpp and cxx.has_header('gaia.h', dependencies: peers_dep)
  # Its headers draw warnings once they are inlined, though they are system headers.
  ecs_peers += {'gaia': [[threads_dep, declare_dependency(compile_args: '-w')], 'cpp_std=c++17']}
endif

ecs_include = include_directories('.', '..')
ecs_sources = ['main.c', 'work.c']
ecs_adapters = []
each_cases = []
each_trials = []
foreach family, names : ecs_families
  each_cases += 'CASES(@0@)'.format(family)
  foreach name : names
    subject = name.split('.')[0]
    if subject in ecs_peers
      ecs_adapters += static_library(
        family + '-' + subject,
        family / name,
        include_directories: [public_include, ecs_include],
        dependencies: [ecs_peers[subject][0], peers_dep],
        override_options: ecs_peers[subject][1],
      )
    elif subject not in ['flecs', 'entt', 'gaia']
      ecs_sources += family / name
    endif
    if subject in ecs_peers or subject in ['weft', 'arrays']
      each_trials += 'TRIALS(@0@, @1@)'.format(family, subject)
    endif
  endforeach
endforeach

ecs_sources = [
  files(ecs_sources),
  configure_file(
    output: 'family_list.h',
    configuration: {'EACH_CASES': ' '.join(each_cases), 'EACH_TRIALS': ' '.join(each_trials)},
  ),
]
