skerry_layer(tfrt PRECOMPILED dialects USES skerry_prepare)
