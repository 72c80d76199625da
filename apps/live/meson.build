layer_sources = files(
  'live_server.cpp',
)
