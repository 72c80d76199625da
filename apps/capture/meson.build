layer_sources = files(
  'capture_source.cpp',
  'find_device.cpp',
  'frame_cutter.cpp',
  'frame_filter.cpp',
  'isn_finder.cpp',
  'link_converter.cpp',
)
