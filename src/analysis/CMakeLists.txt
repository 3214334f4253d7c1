skerry_layer(analysis PRECOMPILED dialects USES skerry_eval)
