# Numerical routines on tensors, for folding, evaluation and quantization. They do not use MLIR.
skerry_layer(kernels PRECOMPILED support USES skerry_tensor)
target_link_libraries(skerry_kernels PRIVATE Eigen3::Eigen)
