layer_sources = files(
  'capture_source.cpp',
  'clock_steps.cpp',
  'find_device.cpp',
  'frame_cutter.cpp',
  'frame_filter.cpp',
  'isn_finder.cpp',
  'link_converter.cpp',
)
