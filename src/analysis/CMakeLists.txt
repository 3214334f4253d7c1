# Facts about the IR: shapes, effects, aliases, calls and costs. Nothing here rewrites an op.
set(dialects ${PROJECT_SOURCE_DIR}/src/dialects)
set(tables effects registry compiler runtime)
list(TRANSFORM tables REPLACE ".+" "${dialects}/tf/\\0.ops")
add_custom_command(OUTPUT op_effects.cpp.inc
  DEPENDS ${tables} ${dialects}/table/generate_facts.py ${dialects}/table/op_table.py
  COMMAND Python3::Interpreter -B ${dialects}/table/generate_facts.py op_effects.cpp.inc ${tables})

skerry_layer(analysis PRECOMPILED dialects USES skerry_reference)
target_sources(skerry_analysis PRIVATE op_effects.cpp.inc)
