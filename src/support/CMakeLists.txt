skerry_layer(support USES LLVMSupport)
target_precompile_headers(skerry_support PRIVATE error.h input_file.h)
