# The samples. Each folder holds a simulation, which tests and benchmarks link too, and a program:
#
#   wave_dep = declare_dependency(
#     link_with: static_library('wave', 'wave.c', dependencies: weft_dep),
#     include_directories: samples_include,
#     dependencies: weft_dep,
#   )
#   simulation_deps += wave_dep
#   sample_programs += {
#     'wave': executable('weft-wave', 'main.c', 'view.c', dependencies: [wave_dep, sample_dep], install: true),
#   }

# For "common/sample.h" and "wave/wave.h".
samples_include = include_directories('.')
sample_programs = {}

subdir('common')
subdir('arena')
subdir('boids')
subdir('epidemic')
subdir('pathfind')
subdir('wave')
subdir('wolves')
if 'mpi' in addons
  subdir('cluster')
endif

# After all the samples, whose simulations it lists.
workloads_dep = declare_dependency(
  link_with: static_library('workloads', 'workloads.c', dependencies: simulation_deps),
  dependencies: simulation_deps,
)
simulation_deps += workloads_dep
