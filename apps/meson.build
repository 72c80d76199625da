sim_sources = files(
  'support/child_process.cpp',
  'support/text.cpp',
  'support/units.cpp',
  'capture/capture_source.cpp',
  'capture/find_device.cpp',
  'capture/frame_filter.cpp',
  'capture/isn_finder.cpp',
  'capture/link_converter.cpp',
  'capture/offload.cpp',
  'analysis/frame_tally.cpp',
  'analysis/recorder.cpp',
  'analysis/timeline.cpp',
  'sim/annotator.cpp',
  'sim/any_heap.cpp',
  'sim/clients.cpp',
  'sim/device.cpp',
  'sim/echo_server.cpp',
  'sim/faulty_wire.cpp',
  'sim/heap_script.cpp',
  'sim/machine.cpp',
  'sim/replay.cpp',
  'sim/scenario.cpp',
  'sim/settings.cpp',
  'sim/sweep.cpp',
  'live/live_server.cpp',
)
lwip_sources = files(
  'lwip/advice/advice.cpp',
  'lwip/model/datagram_model.cpp',
  'lwip/model/follow.cpp',
  'lwip/model/heap_layout.cpp',
  'lwip/model/model_memory.cpp',
  'lwip/model/reassembly_model.cpp',
  'lwip/model/script.cpp',
  'lwip/model/script_runner.cpp',
  'lwip/model/target.cpp',
  'lwip/model/tcp_connection_model.cpp',
  'lwip/model/tcp_model.cpp',
  'lwip/model/tcp_receive_model.cpp',
  'lwip/model/tcp_send_model.cpp',
  'lwip/options/defaults.cpp',
  'lwip/options/directives.cpp',
  'lwip/options/options.cpp',
  'lwip/options/preprocessor.cpp',
  'lwip/options/rules.cpp',
  'lwip/options/sandbox.cpp',
  'lwip/options/static_ram.cpp',
  'lwip/options/subprocess.cpp',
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
