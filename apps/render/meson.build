sources = files(
  'src/html_renderer.cpp',
  'src/json.cpp',
  'src/terminal.cpp',
  'src/text_renderer.cpp',
)
