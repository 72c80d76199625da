layer_sources = files(
  'annotator.cpp',
  'any_heap.cpp',
  'clients.cpp',
  'device.cpp',
  'echo_server.cpp',
  'faulty_wire.cpp',
  'heap_script.cpp',
  'machine.cpp',
  'replay.cpp',
  'scenario.cpp',
  'settings.cpp',
  'sweep.cpp',
)
