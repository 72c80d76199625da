fuzzers = []
foreach target : ['heap_script', 'link_conversion', 'pcapng_reader', 'stack_input']
  fuzzers += executable(target, target + '.cpp', dependencies: apps_dep, link_args: '-fsanitize=fuzzer')
endforeach
alias_target('fuzzers', fuzzers)
