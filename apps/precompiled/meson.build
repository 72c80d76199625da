# Meson would precompile for each target. One file serves all, as long as they have these flags and no -fPIC.
precompiled_dep = []
if get_option('build_once') and cpp.get_id() == 'clang' and get_option('optimization') == '0'
  sanitizers = get_option('b_sanitize') == 'none' ? [] : ['-fsanitize=' + get_option('b_sanitize')]
  flags = ['-std=c++20', '-pthread', '-D_FILE_OFFSET_BITS=64'] + sanitizers + get_option('cpp_args')
  precompiled = custom_target(
    input: 'system_headers.hpp',
    output: 'system_headers.pch',
    depfile: 'system_headers.d',
    command: cpp.cmd_array() + flags + ['-fpch-instantiate-templates', '-MD', '-MF', '@DEPFILE@', '@INPUT@', '-o', '@OUTPUT@'],
  )
  precompiled_dep = declare_dependency(sources: precompiled, compile_args: ['-include-pch', precompiled.full_path()])
endif
