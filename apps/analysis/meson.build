sources = files(
  'src/excerpt.cpp',
  'src/frame_tally.cpp',
  'src/heap_layout.cpp',
  'src/history.cpp',
  'src/jam_detector.cpp',
  'src/lazy_observer.cpp',
  'src/overview.cpp',
  'src/recorder.cpp',
  'src/running_shares.cpp',
  'src/snapshot.cpp',
  'src/timeline.cpp',
  'src/verdict.cpp',
)
wording = files(
  'src/history_figure.cpp',
  'src/json.cpp',
  'src/layout_section.cpp',
  'src/sections.cpp',
  'src/timeline_csv.cpp',
  'src/wording.cpp',
)
