fs = import('fs')
subdir('render/page')
add_version = '-DPBUFKIT_VERSION="@0@"'.format(meson.project_version())
subdir('boards')
subdir('precompiled')

# Reading flags and wording a report take no time, but optimising them fully takes a minute.
level = get_option('optimization')
light_level = '1'
light_layers = []
if level == '0'
  light_level = level
  light_layers = ['analysis', 'rig', 'lwip']  # With one level, a layer's headers need be read only once.
elif get_option('build_once')
  light_level = 'g'
  light_layers = ['support', 'render', 'lwip']  # The tests spend little time in these.
endif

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
  wording = []
  subdir(name)
  common = {'dependencies': needs, 'implicit_include_directories': false}
  light = common + {'override_options': ['optimization=' + light_level, 'b_lto=false']}
  if name in light_layers
    libraries = [static_library('pbufkit-' + name, sources, wording, kwargs: light)]
  else
    libraries = [static_library('pbufkit-' + name, sources, kwargs: common)]
    if wording.length() != 0
      libraries += static_library('pbufkit-' + name + '-wording', wording, kwargs: light)
    endif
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
  override_options: 'optimization=' + light_level,
)
install_subdir('probe', install_dir: get_option('datadir') / 'pbufkit')
install_subdir('samples', install_dir: get_option('datadir') / 'pbufkit')
