# Runs and folds single ops, by mapping each to the routines of `kernels`.
skerry_layer(reference PRECOMPILED dialects USES skerry_shapes ${FLATBUFFERS_ARCHIVE})
