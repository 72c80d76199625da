netif_sources = files(
  'src/capture_reader.cpp',
  'src/capture_writer.cpp',
  'src/run_loop.cpp',
  'src/frame.cpp',
  'src/handles.cpp',
  'src/host_network.cpp',
  'src/live_capture.cpp',
  'src/pcapng_reader.cpp',
  'src/tap.cpp',
)

netif_needs = [stack_dep, dependency('libpcap'), dependency('zlib'), dependency('boost', version: '>=1.74'), dependency('threads')]
netif_lib = static_library('pbufkit-netif', netif_sources, include_directories: 'include', dependencies: netif_needs)
netif_dep = declare_dependency(link_with: netif_lib, include_directories: 'include', dependencies: netif_needs)
