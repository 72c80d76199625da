board_includes = include_directories('include', 'pbufkit/include')
board_lib = static_library(
  'pbufkit-board',
  'pbufkit/src/any_heap.cpp',
  'pbufkit/src/device.cpp',
  'pbufkit/src/stack_board.cpp',
  include_directories: board_includes,
  dependencies: netif_dep,
  cpp_args: core_args,
  override_options: library_options,
)
boards_dep = declare_dependency(link_with: board_lib, include_directories: board_includes, dependencies: netif_dep)
