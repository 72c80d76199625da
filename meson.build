project(
  'pbufkit',
  'cpp',
  version: '2.0.0',
  meson_version: '>=0.61',
  default_options: [
    'cpp_std=c++20',
    'debug=false',
    'optimization=2',
    'warning_level=2',
    'b_lto=true',
    'b_lto_threads=2',
    # Most of a file's compile time goes to headers, so compiling a dozen together is nearly three times as fast.
    'unity=on',
    'unity_size=12',
  ],
)

pkgconfig = import('pkgconfig')
cpp = meson.get_compiler('cpp')
add_project_arguments('-Wconversion', language: 'cpp')
if get_option('build_once') and cpp.get_id() == 'gcc'
  add_project_arguments('--param=ggc-min-heapsize=1048576', language: 'cpp')  # No garbage is collected below 1 GiB.
endif

is_firmware = host_machine.system() == 'none'
builds_command = get_option('command').disable_auto_if(meson.is_subproject() or is_firmware).allowed()
builds_netif = builds_command or get_option('netif')

library_options = ['cpp_std=c++20']
# GCC 12 joins narrow stores and loads into vectors, which the processor then cannot forward to one another.
core_args = cpp.get_supported_arguments('-fno-tree-slp-vectorize')
without_lto = []  # For a program that is to link the libraries' machine code, which is far quicker.

# Only the compiler that wrote it can read code for link-time optimisation, so installed archives must have none. GCC
# can write machine code beside it, which is then all that is kept. Firmware is linked by the compiler that built it.
if get_option('b_lto') and cpp.get_id() == 'gcc'
  core_args += '-ffat-lto-objects'
  without_lto += '-fno-lto'
  if not is_firmware and not meson.is_subproject()
    meson.add_install_script('.ci/strip_lto.sh', get_option('libdir'))
  endif
elif not is_firmware and not meson.is_subproject()
  library_options += 'b_lto=false'
endif

# Each layer is a library that sees only the headers of those before it, so a wrong include does not compile.
subdir('mem')
subdir('pbuf')
subdir('stack')

pbufkit_dep = declare_dependency(dependencies: stack_dep, include_directories: 'netif/include')
meson.override_dependency('pbufkit', pbufkit_dep)
install_headers('netif/include/pbufkit/netif/buffer_sequence.hpp', subdir: 'pbufkit/netif')
install_subdir('netif/include/pbufkit/driver', install_dir: get_option('includedir') / 'pbufkit')
if not meson.is_subproject()
  pkgconfig.generate(
    name: 'pbufkit',
    description: 'Packet buffers in fixed memory, and a small IP stack on them',
    libraries: [stack_lib, pbuf_lib, mem_lib],
  )
endif

if builds_netif
  subdir('netif')
endif
if builds_command
  subdir('apps')
  install_man('docs/pbufkit.1')
endif
if is_firmware and not meson.is_subproject()
  subdir('apps/firmware')
endif
if get_option('tests') in ['unit', 'fuzz'] or get_option('benchmarks')
  subdir('apps/examples')
endif
if get_option('tests') != 'none'
  subdir('tests')
endif
if get_option('benchmarks')
  subdir('tests/bench')
endif
