// Replaces a table's initialization from a text file by one from constants.
#pragma once

#include "dialects/tf/ops.h"
#include "support/input_file.h"

namespace skerry::prepare {

/// Replaces `op` by one that fills `table` from constants, which hold the lines of `file`.
Error importTextFile(tf::InitializeTableFromTextFileV2Op op, tf::HashTableV2Op table,
                     const InputFile &file);

} // namespace skerry::prepare
