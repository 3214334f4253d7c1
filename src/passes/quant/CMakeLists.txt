skerry_passes(quant skerry_rewrite)
