examples = []
foreach name : ['replay_holders', 'tap_echo', 'tcp_client']
  examples += executable(name, name + '.cpp', dependencies: netif_dep, link_args: without_lto, override_options: ['optimization=0', 'b_lto=false'])
endforeach
