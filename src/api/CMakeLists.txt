# Convert, run, verify and inspect, as a library for the command line and other C++ programs.
skerry_layer(api PRECOMPILED dialects USES skerry_eval skerry_frontends skerry_tflite
  skerry_stablehlo skerry_tosa)
