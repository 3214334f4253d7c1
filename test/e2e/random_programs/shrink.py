"""Cuts a faulty program down to the statement at fault, or to what leads to it."""

from dataclasses import replace

from .program import names_in
from .runner import InvalidProgram, find_fault


def is_constant(statement):
    return names_in(statement.source) == {x.name for x in statement.results}


def single_statements(program):
    """Each statement by itself, with inputs in place of the operands that are computed."""
    constants = list(filter(is_constant, program.statements))
    inputs = dict(program.inputs)
    for statement in program.statements:
        if not is_constant(statement):
            statements = [*constants, statement]
            yield replace(program, inputs=inputs, statements=statements, outputs=statement.results)
            inputs = inputs | {x: x.static_shape for x in statement.results}


def prefixes(program):
    for count, statement in enumerate(program.statements, 1):
        if statement.results:
            yield replace(program, statements=program.statements[:count], outputs=statement.results)


def shrink(program, fault, litert):
    """A part of the program that is faulty too, and its fault."""
    alone = [] if program.variables else single_statements(program)
    for part in (each.pruned() for each in [*alone, *prefixes(program)]):
        try:
            if part.inputs and (found := find_fault(part, litert)):
                return part, found
        except InvalidProgram:
            pass
    return program, fault
