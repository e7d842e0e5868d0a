weft_sources += files(
  'map.c',
  'math.c',
  'math_double.c',
  'memory.c',
  'os' / os_folder / 'file.c',
  'os' / os_folder / 'locale.c',
  'os' / os_folder / 'pages.c',
  'print.c',
  'recycle.c',
)
if os_folder == 'windows'
  weft_sources += files('os/windows/mutex.c')
endif
