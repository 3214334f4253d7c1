skerry_layer(shapes PRECOMPILED dialects USES skerry_dialects)
