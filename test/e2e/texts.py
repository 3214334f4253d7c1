"""Models written as text, for shapes and sizes that TensorFlow would not build, or only slowly."""

from pathlib import Path

FLOAT = "type: DT_FLOAT"


def node(name, op, *inputs, **attrs):
    fields = [f'name: "{name}" op: "{op}"', *(f'input: "{source}"' for source in inputs)]
    fields += [f'attr {{ key: "{key}" value {{ {value} }} }}' for key, value in attrs.items()]
    return "{ " + " ".join(fields) + " }\n"


def dims(shape):
    return " ".join(f"dim {{ size: {size} }}" for size in shape)


def placeholder(name="x", shape=(1,)):
    return node(name, "Placeholder", dtype=FLOAT, shape=f"shape {{ {dims(shape)} }}")


def const(name, shape, *values):
    """A constant, which repeats its last value to fill its shape."""
    dtype, field = {float: ("FLOAT", "float"), int: ("INT32", "int"), str: ("STRING", "string")}[
        type(values[0])
    ]
    listed = " ".join(f"{field}_val: {value!r}" for value in values)
    tensor = f"tensor {{ dtype: DT_{dtype} tensor_shape {{ {dims(shape)} }} {listed} }}"
    return node(name, "Const", dtype=f"type: DT_{dtype}", value=tensor)


def call(name, callee, source):
    floats = f"list {{ {FLOAT} }}"
    return node(
        name, "PartitionedCall", source, f=f'func {{ name: "{callee}" }}', Tin=floats, Tout=floats
    )


def function(name, result, *nodes):
    """A function from the float tensor `x` to one float tensor."""
    ports = f'input_arg {{ name: "x" {FLOAT} }} output_arg {{ name: "y" {FLOAT} }}'
    body = "".join("node_def " + each for each in nodes)
    returned = f'ret {{ key: "y" value: "{result}" }}'
    return f'{{ signature {{ name: "{name}" {ports} }} {body} {returned} }}\n'


def graph(*nodes, functions=()):
    library = "".join("function " + each for each in functions)
    return "".join("node " + each for each in nodes) + f"library {{ {library} }}\n"


def write(path, text):
    Path(path).write_text(text)
    return path


def call_chain(length, calls=1):
    """A graph of `length` functions, each of which calls the next `calls` times in a row."""

    def link(n):
        sources = ["x", *(f"c{k}:output:0" for k in range(calls))]
        nodes = [call(f"c{k}", f"f{n + 1}", sources[k]) for k in range(calls)]
        return function(f"f{n}", sources[-1], *nodes)

    last = function(f"f{length}", "sin:y:0", node("sin", "Sin", "x", T=FLOAT))
    return graph(placeholder(), call("y", "f0", "x"), functions=[*map(link, range(length)), last])


def sine():
    return graph(placeholder(), node("y", "Sin", "x", T=FLOAT))
