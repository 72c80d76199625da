layer_sources = files(
  'command_line.cpp',
  'echo.cpp',
  'exhaust.cpp',
  'heap.cpp',
  'inspect.cpp',
  'main.cpp',
  'options.cpp',
  'publish.cpp',
  'replay.cpp',
  'setup.cpp',
  'size.cpp',
  'size_counters.cpp',
)
