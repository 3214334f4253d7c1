skerry_passes(bridge skerry_rewrite MLIRParser)
