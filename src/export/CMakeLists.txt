skerry_layer(export PRECOMPILED dialects USES skerry_dialects)
