mem_sources = files(
  'src/arena.cpp',
  'src/c_api.cpp',
  'src/first_fit_heap.cpp',
  'src/fixed_tracker.cpp',
  'src/guard_list.cpp',
  'src/names.cpp',
  'src/owner.cpp',
  'src/pool.cpp',
  'src/size_class_heap.cpp',
  'src/tlsf_heap.cpp',
)
if is_firmware
  mem_sources += files('src/firmware/assert.cpp')
else
  mem_sources += files('src/host/assert.cpp', 'src/host/ledger.cpp', 'src/host/libc_heap.cpp', 'src/host/tracker.cpp')
endif

mem_lib = static_library(
  'pbufkit-mem',
  mem_sources,
  include_directories: 'include',
  cpp_args: core_args,
  install: not meson.is_subproject(),
  # In files of their own, the allocators bring none of the C++ library into a C program.
  # CI links none to its sanitized builds.
  override_options: library_options + (get_option('build_once') and get_option('b_sanitize') != 'none' ? [] : ['unity=off']),
)
mem_dep = declare_dependency(link_with: mem_lib, include_directories: 'include')

install_subdir('include/pbufkit', install_dir: get_option('includedir'))
