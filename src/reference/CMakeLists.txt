skerry_layer(reference PRECOMPILED dialects USES skerry_shapes ${FLATBUFFERS_ARCHIVE})
