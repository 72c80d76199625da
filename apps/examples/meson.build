example = {'link_args': without_lto, 'override_options': ['optimization=0', 'b_lto=false']}
foreach name : ['replay_holders', 'tap_echo', 'tcp_client']
  executable(name, name + '.cpp', dependencies: netif_dep, kwargs: example)
endforeach
echo_app = executable('echo_app', 'echo_app.cpp', dependencies: boards_dep, kwargs: example + {'override_options': ['b_lto=false']})
executable('modbus_app', 'modbus_app.cpp', dependencies: boards_dep, kwargs: example)
