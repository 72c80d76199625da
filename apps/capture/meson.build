sources = files(
  'src/capture_source.cpp',
  'src/clock_steps.cpp',
  'src/find_device.cpp',
  'src/frame_cutter.cpp',
  'src/frame_filter.cpp',
  'src/isn_finder.cpp',
  'src/link_converter.cpp',
)
