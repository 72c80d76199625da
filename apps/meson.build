sim_sources = files(
  'sim/annotator.cpp',
  'sim/any_heap.cpp',
  'sim/capture_source.cpp',
  'sim/clients.cpp',
  'sim/echo_server.cpp',
  'sim/find_device.cpp',
  'sim/frame_tally.cpp',
  'sim/heap_script.cpp',
  'sim/live_server.cpp',
  'sim/machine.cpp',
  'sim/recorder.cpp',
  'sim/replay.cpp',
  'sim/scenario.cpp',
  'sim/sequence_scout.cpp',
  'sim/settings.cpp',
  'sim/sweep.cpp',
  'sim/text.cpp',
  'sim/timeline.cpp',
  'sim/units.cpp',
)
lwip_sources = files(
  'lwip/advice.cpp',
  'lwip/datagram_model.cpp',
  'lwip/defaults.cpp',
  'lwip/directives.cpp',
  'lwip/follow.cpp',
  'lwip/heap_layout.cpp',
  'lwip/model_memory.cpp',
  'lwip/options.cpp',
  'lwip/performer.cpp',
  'lwip/preprocessor.cpp',
  'lwip/reassembly_model.cpp',
  'lwip/rules.cpp',
  'lwip/sandbox.cpp',
  'lwip/script.cpp',
  'lwip/static_ram.cpp',
  'lwip/subprocess.cpp',
  'lwip/target.cpp',
  'lwip/tcp_connection_model.cpp',
  'lwip/tcp_model.cpp',
  'lwip/tcp_receive_model.cpp',
  'lwip/tcp_send_model.cpp',
)
report_sources = files(
  'report/csv.cpp',
  'report/heap_page.cpp',
  'report/html_renderer.cpp',
  'report/json.cpp',
  'report/options_page.cpp',
  'report/plot.cpp',
  'report/rerun.cpp',
  'report/run_page.cpp',
  'report/sections.cpp',
  'report/size_page.cpp',
  'report/sweep_charts.cpp',
  'report/sweep_page.cpp',
  'report/terminal.cpp',
  'report/text_renderer.cpp',
  'report/timeline_charts.cpp',
  'report/wording.cpp',
)
cli_sources = files(
  'cli/child_process.cpp',
  'cli/command_line.cpp',
  'cli/echo.cpp',
  'cli/exhaust.cpp',
  'cli/heap.cpp',
  'cli/main.cpp',
  'cli/options.cpp',
  'cli/publish.cpp',
  'cli/replay.cpp',
  'cli/setup.cpp',
  'cli/size.cpp',
)

fs = import('fs')
assets = configure_file(
  input: 'report/assets.hpp.in',
  output: 'assets.hpp',
  configuration: {'style': fs.read('report/page.css'), 'script': fs.read('report/page.js')},
)

apps_needs = [netif_dep, dependency('fmt'), dependency('nlohmann_json')]
apps_lib = static_library('pbufkit-apps', sim_sources, lwip_sources, report_sources, dependencies: apps_needs)
apps_dep = declare_dependency(link_with: apps_lib, include_directories: '.', dependencies: apps_needs)

pbufkit = executable(
  'pbufkit',
  cli_sources,
  cpp_args: '-DPBUFKIT_VERSION="@0@"'.format(meson.project_version()),
  dependencies: [apps_dep, dependency('CLI11')],
  install: true,
)

install_subdir('samples', install_dir: get_option('datadir') / 'pbufkit')
