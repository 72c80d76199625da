fs = import('fs')
subdir('report/page')
assets_dep = declare_dependency(compile_args: '-I' + meson.current_build_dir() / 'report/page')

subdir('boards')

layer_deps = {
  'boards': boards_dep,
  'netif': netif_dep,
  'fmt': dependency('fmt'),
  'json': dependency('nlohmann_json'),
  'assets': assets_dep,
  'libelf': dependency('libelf'),
  'libdw': dependency('libdw'),
}
# Reading flags and wording a report take no time, but optimising them fully takes a minute.
quick_to_build = ['optimization=' + (get_option('optimization') == '0' ? '0' : '1')]

# Each layer, and what it may use.
layers = [
  ['support', ['netif', 'fmt']],
  ['capture', ['support']],
  ['analysis', ['support']],
  ['sim', ['capture', 'analysis', 'boards']],
  ['live', ['sim']],
  ['lwip', ['sim', 'json']],
  ['inspect', ['lwip', 'libelf', 'libdw']],
  ['report', ['inspect', 'json', 'assets']],
]
foreach layer : layers
  name = layer[0]
  subdir(name)
  needs = []
  foreach needed : layer[1]
    needs += layer_deps[needed]
  endforeach
  # Headers are included as "sim/device.hpp". With this folder on the path every layer would see all others, so each
  # gets a folder that has only a link to it.
  view = meson.current_build_dir() / 'views' / name
  run_command('sh', '-c', 'mkdir -p "$1" && ln -sfn "$2" "$1/$3"', 'sh', view, meson.current_source_dir() / name, name, check: true)
  needs += declare_dependency(compile_args: '-I' + view)
  library = static_library(
    'pbufkit-' + name,
    layer_sources,
    dependencies: needs,
    implicit_include_directories: false,
    override_options: name == 'report' ? quick_to_build + 'b_lto=false' : [],
  )
  layer_deps += {name: declare_dependency(link_with: library, dependencies: needs)}
endforeach
apps_dep = declare_dependency(dependencies: [layer_deps['report'], layer_deps['live']])

subdir('cli')
pbufkit = executable(
  'pbufkit',
  layer_sources,
  cpp_args: '-DPBUFKIT_VERSION="@0@"'.format(meson.project_version()),
  dependencies: [apps_dep, dependency('CLI11')],
  install: true,
  override_options: quick_to_build,
)
install_subdir('samples', install_dir: get_option('datadir') / 'pbufkit')
