project(
  'pbufkit',
  'cpp',
  version: '1.0.0',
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

is_firmware = host_machine.system() == 'none'
builds_command = get_option('command').disable_auto_if(meson.is_subproject() or is_firmware).allowed()
builds_netif = builds_command or get_option('netif')

# Each layer is a library that sees only the headers of those before it, so a wrong include does not compile.
core_args = get_option('b_lto') ? cpp.get_supported_arguments('-ffat-lto-objects') : []
library_settings = {'install': not meson.is_subproject(), 'override_options': ['cpp_std=c++20']}
subdir('mem')
subdir('pbuf')
subdir('stack')

pbufkit_dep = declare_dependency(dependencies: stack_dep, include_directories: 'netif/include')
meson.override_dependency('pbufkit', pbufkit_dep)
install_headers('netif/include/pbufkit/netif/buffer_sequence.hpp', subdir: 'pbufkit/netif')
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
if get_option('tests') == 'unit'
  subdir('apps/examples')
endif
if get_option('tests') != 'none'
  subdir('tests')
endif
if get_option('benchmarks')
  subdir('tests/bench')
endif
