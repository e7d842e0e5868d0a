# A user's Meson project, which gets Weft through subprojects/weft.wrap.
project('user', 'c', default_options: ['c_std=c99'])

weft = dependency('weft')
kernel_args = ['-DWEFT_KERNEL_AVX2'] + (host_machine.cpu_family() == 'x86_64' ? ['-mavx2'] : [])
drift_avx2 = static_library('drift-avx2', 'drift.c', c_args: kernel_args, dependencies: weft)

executable('first', 'first.c', 'drift.c', link_with: drift_avx2, dependencies: weft)
executable('jobs_only', 'jobs_only.c', dependencies: dependency('weft-jobs', static: true))
