layer_sources = files(
  'child_process.cpp',
  'flow.cpp',
  'interrupt.cpp',
  'output_file.cpp',
  'replaceable.cpp',
  'temporary_folder.cpp',
  'text.cpp',
  'units.cpp',
)
