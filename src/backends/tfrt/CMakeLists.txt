# The back end that prepares a SavedModel for serving with TFRT.
skerry_layer(tfrt PRECOMPILED dialects USES skerry_prepare)
