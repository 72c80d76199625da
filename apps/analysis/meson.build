layer_sources = files(
  'frame_tally.cpp',
  'jam_detector.cpp',
  'recorder.cpp',
  'snapshot.cpp',
  'timeline.cpp',
  'verdict.cpp',
)
