stack_sources = files(
  'src/context.cpp',
  'src/ipv4/arp.cpp',
  'src/ipv4/icmp.cpp',
  'src/ipv4/input.cpp',
  'src/ipv4/output.cpp',
  'src/ipv4/reassembly.cpp',
  'src/ipv4/routing.cpp',
  'src/link/neighbour_cache.cpp',
  'src/policy/memory_policy.cpp',
  'src/policy/shares.cpp',
  'src/policy/victims.cpp',
  'src/stack.cpp',
  'src/tcp/acknowledge.cpp',
  'src/tcp/connection.cpp',
  'src/tcp/cookie.cpp',
  'src/tcp/eviction.cpp',
  'src/tcp/handshake.cpp',
  'src/tcp/input.cpp',
  'src/tcp/lifecycle.cpp',
  'src/tcp/output.cpp',
  'src/tcp/receive.cpp',
  'src/tcp/recovery.cpp',
  'src/tcp/sack.cpp',
  'src/tcp/send_queue.cpp',
  'src/tcp/table.cpp',
  'src/udp.cpp',
  'src/verdict.cpp',
)

stack_lib = static_library(
  'pbufkit-stack',
  stack_sources,
  include_directories: ['include', 'src'],
  dependencies: pbuf_dep,
  cpp_args: core_args,
  kwargs: library_settings,
)
stack_dep = declare_dependency(link_with: stack_lib, include_directories: 'include', dependencies: pbuf_dep)

install_subdir('include/pbufkit', install_dir: get_option('includedir'))
