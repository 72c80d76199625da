netif_sources = files(
  'src/capture_reader.cpp',
  'src/capture_writer.cpp',
  'src/device.cpp',
  'src/event_loop.cpp',
  'src/faulty_wire.cpp',
  'src/frame.cpp',
  'src/frame_filter.cpp',
  'src/handles.cpp',
  'src/host_network.cpp',
  'src/link_converter.cpp',
  'src/live_capture.cpp',
  'src/offload.cpp',
  'src/pcapng_reader.cpp',
  'src/tap.cpp',
)

netif_needs = [stack_dep, dependency('libpcap'), dependency('zlib'), dependency('boost', version: '>=1.74'), dependency('threads')]
netif_lib = static_library('pbufkit-netif', netif_sources, include_directories: 'include', dependencies: netif_needs)
netif_dep = declare_dependency(link_with: netif_lib, include_directories: 'include', dependencies: netif_needs)
