# The scripts share one scope, and are joined in this order.
scripts = [
  'dom.js',
  'tooltip.js',
  'heap_strip.js',
  'sweep.js',
  'run.js',
  'lives.js',
  'view.js',
  'columns.js',
  'chart.js',
  'occupancy_chart.js',
  'lives_chart.js',
  'gestures.js',
  'moment_panel.js',
  'explorer.js',
  'main.js',
]
script = ''
foreach name : scripts
  script += fs.read(name)
endforeach

configure_file(
  input: 'assets.hpp.in',
  output: 'assets.hpp',
  configuration: {'style': fs.read('page.css') + fs.read('figures.css'), 'script': script},
)
page_assets = declare_dependency(include_directories: '.')
