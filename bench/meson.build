# The benchmarks. `./dev bench NAME` runs the program weft-bench-NAME.

# Only the adapters of some peers need C++.
has_cpp = add_languages('cpp', native: false, required: false)

harness_dep = declare_dependency(
  include_directories: include_directories('.'),
  link_with: static_library(
    'harness',
    files('harness/harness.c', 'harness/measure.c', 'harness/report.c'),
    include_directories: public_include,
    dependencies: math_dep,
  ),
)
