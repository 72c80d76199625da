fs = import('fs')
subdir('render/page')
add_version = '-DPBUFKIT_VERSION="@0@"'.format(meson.project_version())
subdir('boards')
subdir('precompiled')

# Reading flags and wording a report take no time, but optimising them fully takes a minute.
is_optimised = get_option('optimization') != '0'
light_level = get_option('build_once') ? 'g' : '1'
quick_to_build = ['optimization=' + (is_optimised ? light_level : '0'), 'b_lto=false']
# The tests spend little time in these, except in a layer's `hot` sources.
light_layers = get_option('build_once') ? ['support', 'render', 'lwip'] : []

# Each layer, the folder of its headers, and what it may use. It sees no other layer's headers.
layer_deps = {'boards': boards_dep}
foreach layer : [
  ['support', 'include', [], [netif_dep, dependency('fmt'), dependency('boost', modules: 'filesystem'), precompiled_dep]],
  ['render', 'include', ['support'], [dependency('nlohmann_json'), page_assets]],
  ['capture', 'include', ['support'], []],
  ['analysis', 'include', ['render'], []],
  ['rig', 'include', ['capture', 'analysis', 'boards'], [dependency('libdw')]],
  ['lwip', '.', ['capture', 'analysis'], [dependency('libelf'), dependency('libdw')]],
]
  name = layer[0]
  needs = layer[3] + declare_dependency(include_directories: name / layer[1])
  foreach lower : layer[2]
    needs += layer_deps[lower]
  endforeach
  hot = []
  wording = []
  subdir(name)
  if not is_optimised  # With one level, the layer's headers need be read only once.
    full = sources + hot + wording
    light = []
  elif name in light_layers
    full = hot
    light = sources + wording
  else
    full = sources + hot
    light = wording
  endif
  common = {'dependencies': needs, 'implicit_include_directories': false}
  libraries = []
  if full.length() != 0
    libraries += static_library('pbufkit-' + name, full, kwargs: common)
  endif
  if light.length() != 0
    libraries += static_library('pbufkit-' + name + '-light', light, override_options: quick_to_build, kwargs: common)
  endif
  layer_deps += {name: declare_dependency(link_with: libraries, dependencies: needs)}
endforeach
apps_dep = declare_dependency(dependencies: [layer_deps['rig'], layer_deps['lwip']])

subdir('cli')
pbufkit = executable(
  'pbufkit',
  sources,
  cpp_args: add_version,
  dependencies: [apps_dep, dependency('CLI11')],
  install: true,
  override_options: quick_to_build[0],
)
install_subdir('probe', install_dir: get_option('datadir') / 'pbufkit')
install_subdir('samples', install_dir: get_option('datadir') / 'pbufkit')
