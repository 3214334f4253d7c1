// The side effects of each kind of op, as the op tables state them.
#pragma once

#include "dialects/ir.h"

namespace skerry {

/// The facts that dialects/tf/effects.ops states about one kind of op.
struct OpEffects {
  enum ResourceUse : uint8_t { Read, Write };

  /// State that has no handle, such as the queue of a device. Ops share it if they agree on its
  /// name and on the attributes `keys`.
  struct Channel {
    StringRef name;
    SmallVector<StringRef, 0> keys;
    bool isWritten;
  };

  ResourceUse resources = Write; // what it does to the resources among its operands
  std::optional<Channel> channel;
  StringRef refersTo;               // its result is some resource of this kind
  bool allocates = false;           // its result is a new resource, or the one of its `shared_name`
  bool unordered = false;           // its effects are of no concern to other ops
  bool mustExecute = false;         // runs even if nothing depends on it
  bool calls = false;               // has the effects of the functions that it names
  bool local = false;               // is in order with the ops of its function, but not its callers
  bool isolated = false;            // is in order only with the other users of its channel
  bool takesOrderingTokens = false; // resources among its operands replace its channel

  /// Null if nothing is stated.
  static const OpEffects *of(Operation *op);

  /// States the effects of an op that is in no table. Not for use while passes run.
  static void declare(StringRef opName, const OpEffects &effects);
};

/// Whether `op` itself is known to have no effects. Says nothing of the ops in its regions.
bool isStateless(Operation *op);

/// Whether `op` or an op inside it has to run even if nothing depends on it.
bool mustExecute(Operation *op);

/// Whether `op` does nothing but run its regions.
bool onlyRunsRegions(Operation *op);

/// Whether `op` does nothing but run the functions that it names.
bool onlyRunsFunctions(Operation *op);

} // namespace skerry
