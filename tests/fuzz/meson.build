fuzzers = []
foreach target : ['console', 'gdb_replies', 'heap_script', 'link_conversion', 'pcapng_reader', 'ram_image', 'stack_input']
  fuzzers += executable(target, target + '.cpp', dependencies: apps_dep, link_args: '-fsanitize=fuzzer')
endforeach
alias_target('fuzzers', fuzzers)
