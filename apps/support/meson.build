sources = files(
  'src/child_process.cpp',
  'src/flow.cpp',
  'src/interrupt.cpp',
  'src/output_file.cpp',
  'src/replaceable.cpp',
  'src/rerun.cpp',
  'src/temporary_folder.cpp',
  'src/text.cpp',
  'src/units.cpp',
)
