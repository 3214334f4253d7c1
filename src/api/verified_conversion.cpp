// Converts into a temporary folder, and copies the result only once it is verified.
#include "api/model_file.h"
#include "api/verify.h"
#include "support/input_file.h"
#include "support/output_file.h"
#include "support/temporary.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

namespace skerry {

namespace fs = llvm::sys::fs;

static Error copyFile(StringRef from, StringRef to) {
  InputFile source = SKERRY_TRY(openInput(from));
  std::unique_ptr<OutputFile> target = SKERRY_TRY(OutputFile::create(to));
  SKERRY_TRY(target->writeAt(0, source->getBuffer()));
  return target->commit().takeError();
}

Expected<VerifiedConversion> convertAndVerify(const ConvertOptions &options, const Checks &checks) {
  for (const std::string &input : {options.input, options.labels, checks.data})
    SKERRY_TRY(checkIsNotInput(options.output, input));
  if (options.format == ModelFormat::Tosa)
    return fail("skerry cannot run TOSA\nLeave out --verify, and check the file with TOSA's "
                "reference model.");
  std::unique_ptr<ScratchFolder> scratch = SKERRY_TRY(ScratchFolder::create());

  // The draft has the name by which its format is known.
  ConvertOptions draft = options;
  StringRef extension = llvm::sys::path::extension(options.output);
  if (options.format)
    extension = options.format == ModelFormat::Tflite ? ".tflite"
                : options.format == ModelFormat::Mlir ||
                        (options.format == ModelFormat::Stablehlo && !writesBytecode(options))
                    ? ".mlir"
                : options.format == ModelFormat::GraphDef && !extension.equals_insensitive(".pbtxt")
                    ? ".pb"
                    : extension;
  if (writesSource(options)) {
    extension = ".tflite";
    draft.device.target = draft.device.target.empty() ? "micro" : draft.device.target;
  }
  draft.output = scratch->nameEntry("output" + extension);
  VerifyOptions comparison{options.input, draft.output, options.selection, checks};
  if (!checks.samples) // a quantized model is right only in the ranges that it was made for
    comparison.checks.samples = options.quantize.samples;
  VerifiedConversion done{SKERRY_TRY(convert(draft))};
  comparison.excusesReference = true;
  comparison.wasQuantized = options.format == ModelFormat::Stablehlo && options.quantize.mode &&
                            options.quantize.mode != Quantization::Float16;
  Expected<VerifyReport> report = verify(comparison);

  // The user knows the draft by the output's name.
  auto rename = [&](StringRef text) {
    return llvm::join(llvm::split(text, draft.output), options.output);
  };
  if (!report)
    return llvm::createStringError(rename(toString(report.takeError())));
  done.report = std::move(*report);
  done.report.failure = rename(done.report.failure);
  llvm::transform(done.report.notes, done.report.notes.begin(), rename);
  if (done.report.passes())
    SKERRY_TRY(fs::is_directory(draft.output) || writesSource(options)
                   ? convert(options).takeError()
                   : copyFile(draft.output, options.output));
  return done;
}

} // namespace skerry
