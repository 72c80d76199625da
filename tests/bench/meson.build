executable(
  'benchmarks',
  'allocators.cpp',
  'main.cpp',
  'packets.cpp',
  'replay.cpp',
  'tap.cpp',
  cpp_args: '-DPBUFKIT_COMMAND="@0@"'.format(pbufkit.full_path()),
  include_directories: '..',
  dependencies: [netif_dep, dependency('lwip', include_type: 'system'), dependency('benchmark'), cpp.find_library('dl')],
  # Each file as a program's own code would be: the optimiser's limits are for each unit.
  override_options: ['unity=off'],
)
