skerry_layer(api PRECOMPILED dialects USES skerry_eval skerry_frontends skerry_tflite)
