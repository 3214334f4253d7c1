set(families simplify control graph lower lite quant tpu bridge serving)
list(TRANSFORM families REPLACE ".+" "skerry_\\0_passes")
skerry_layer(pipelines PRECOMPILED dialects USES ${families} MLIRTransforms MLIRFuncInlinerExtension)
