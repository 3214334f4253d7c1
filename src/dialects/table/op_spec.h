// What a row of an op table says. The `tf` and `tfl` dialects are such tables: an op defined in ODS
// takes 0.4 s to compile, and TensorFlow has close to 2,000.
#pragma once

#include "dialects/ir.h"

namespace skerry {

enum class Arity : uint8_t {
  One,
  Optional, // one value, which may have the type `none`
  Counted,  // any number of values of one element type
  Listed,   // any number of values of any element types
};

/// An operand or a result, or a list of them.
struct ArgSpec {
  StringRef name;
  StringRef typeVariable; // arguments that have the same one have the same element type
  StringRef countAttr;    // of a `Counted` argument
  DTypeSet types;         // the possible element types; empty if any is
  Arity arity;
  bool isRef;
  bool mayBeEmpty;
  uint8_t minRank, maxRank;

  bool isVariadic() const { return arity == Arity::Counted || arity == Arity::Listed; }
};

enum class AttrKind : uint8_t {
  Any,
  Bool,
  Int,
  Int32,
  Float,
  String,
  Type,
  Shape,
  Tensor,
  Func,
  Unit,
  Segments,
};

struct AttrSpec {
  StringRef name;
  StringRef defaultValue; // in MLIR's syntax; empty if there is none
  StringRef choices; // the possible strings joined by "|", or the name of a dialect's attribute
  AttrKind kind;
  bool isList;
  bool isOptional; // may be absent although it has no default

  /// The default as an attribute, or null. `OpSpec::getDefault` is quicker.
  Attribute parseDefault(MLIRContext *context) const;
};

struct OpSpec {
  enum Trait : uint16_t {
    Stateful = 1 << 0,  // has effects
    Removable = 1 << 1, // but none that matter if its results are unused
    Commutative = 1 << 2,
    Constant = 1 << 3, // its result is the attribute `value`
    Terminator = 1 << 4,
    Call = 1 << 5,           // calls the function `f` with its operands
    ShortForm = 1 << 6,      // prints as `tfl.add %a, %b : type` when all its types are equal
    Elementwise = 1 << 7,    // each element of its result depends on one of each broadcast operand
    Idempotent = 1 << 8,     // f(f(x)) is f(x)
    Involution = 1 << 9,     // f(f(x)) is x
    NoFold = 1 << 10,        // must stay even if its operands are constant
    RegionEffects = 1 << 11, // has the effects of the ops in its regions, and no others
    Loop = 1 << 12,          // runs its regions repeatedly
    MixesTypes =
        1 << 13, // in the IR, though not in a GraphDef, a type variable may take several types
    MayBeEmpty = 1 << 14, // the same for the minimum length of its lists
  };
  static constexpr uint8_t kAnyRegions = UINT8_MAX;

  StringRef name; // with the dialect's prefix
  ArrayRef<ArgSpec> operands, results;
  ArrayRef<AttrSpec> attrs;
  ArrayRef<AttrSpec> derivedAttrs; // in a GraphDef, but in the IR implied by operands and results
  uint16_t traits;
  uint8_t regionCount;

  bool has(Trait trait) const { return traits & trait; }

  /// An op's row is also its identity in MLIR.
  TypeID id() const { return TypeID::getFromOpaquePointer(this); }
  bool describes(Operation *op) const { return op->getName().getTypeID() == id(); }

  RegisteredOperationName nameIn(MLIRContext *context) const;

  /// The default of the attribute at `slot`, or null.
  Attribute getDefault(MLIRContext *context, unsigned slot) const;

  /// The position in `attrs`.
  std::optional<unsigned> findAttr(StringRef attrName) const;

  /// The row of the op with this name, or null if no table has one.
  static const OpSpec *of(OperationName name);
};

/// Registers an op for each row.
void addTableOps(Dialect &dialect, ArrayRef<OpSpec> table);

} // namespace skerry
