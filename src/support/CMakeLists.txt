# General utilities, such as errors and files, that know nothing of models.
skerry_layer(support USES LLVMSupport)
target_precompile_headers(skerry_support PRIVATE error.h input_file.h)
