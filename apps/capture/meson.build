sources = files(
  'src/capture_source.cpp',
  'src/clock_steps.cpp',
  'src/conversation_reader.cpp',
  'src/envelope.cpp',
  'src/find_device.cpp',
  'src/frame_cutter.cpp',
  'src/frame_filter.cpp',
  'src/link_converter.cpp',
  'src/station.cpp',
  'src/stream.cpp',
  'src/transcriber.cpp',
)
