sources = files(
  'src/html_renderer.cpp',
  'src/terminal.cpp',
  'src/text_renderer.cpp',
)
