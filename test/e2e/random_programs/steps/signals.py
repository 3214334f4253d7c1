"""Complex numbers and Fourier transforms, which start and end in floats."""

from ..builder import FLOATS, least, require, step


def take_part(b, z):
    return b.let(f"tf.math.{b.pick('real', 'imag', 'abs')}({z})", rounds=True)


@step(FLOATS, max_rank=5)
def complex_arithmetic(b, x):
    y = b.operand(x.shape, x.dtype)
    z, w = f"tf.complex({x}, {y})", f"tf.complex(tf.abs({y}) + 1, {x})"
    if b.chance(0.2):
        return b.let(f"tf.math.angle({w})", rounds=True)
    return take_part(b, f"{b.pick(z, f'tf.math.conj({z})')} {b.pick(*'+-*/')} {w}")


@step(FLOATS, min_rank=1, max_rank=4)
def fourier(b, x):
    axes = b.between(1, min(x.rank, 3))
    require(all(x.static_shape[-axes:]) and all(map(least, x.shape)))
    suffix = f"{axes}d" if axes > 1 else ""
    signal = f"tf.ensure_shape({x}, {x.static_shape})"
    if b.chance():
        op = b.pick("fft", "ifft")
        return take_part(b, f"tf.signal.{op}{suffix}(tf.complex({signal}, 1 - {signal}))")
    lengths = [b.pick(2, 4, 6, 8) for _ in range(axes)]
    spectrum = f"tf.signal.rfft{suffix}({signal}, {lengths})"
    if b.chance():
        return take_part(b, spectrum)
    return b.let(f"tf.signal.irfft{suffix}({spectrum}, {lengths})", rounds=True)
