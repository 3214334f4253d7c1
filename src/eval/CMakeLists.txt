skerry_layer(eval PRECOMPILED dialects USES skerry_shapes ${FLATBUFFERS_ARCHIVE})
