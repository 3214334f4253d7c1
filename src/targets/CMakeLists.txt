skerry_layer(targets PRECOMPILED dialects USES skerry_dialects)
