layer_sources = files(
  'excerpt.cpp',
  'frame_tally.cpp',
  'heap_layout.cpp',
  'history.cpp',
  'jam_detector.cpp',
  'overview.cpp',
  'recorder.cpp',
  'running_shares.cpp',
  'snapshot.cpp',
  'timeline.cpp',
  'verdict.cpp',
)
