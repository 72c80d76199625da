layer_sources = files(
  'annotator.cpp',
  'board_config.cpp',
  'clients.cpp',
  'faulty_wire.cpp',
  'heap_script.cpp',
  'indexed_heap.cpp',
  'replay.cpp',
  'rig.cpp',
  'scenario.cpp',
  'settings.cpp',
  'sweep.cpp',
)
