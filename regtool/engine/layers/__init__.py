"""One file for each kind of layer, named as the kind is in `NetworkConfig.layers`. Its class has that name too."""

from importlib import import_module
from pkgutil import iter_modules

from regtool.config.schema import LayerSpec
from regtool.engine.layer import Layer, Shape


def make_layer(spec: LayerSpec, inputs: Shape) -> Layer:
    try:
        module = import_module(f"{__name__}.{spec.kind}") if spec.kind.isidentifier() else None
        layer: Layer = getattr(module, spec.kind.title().replace("_", ""))(inputs, *spec.arguments)
    except ModuleNotFoundError, AttributeError, TypeError:  # the spec may come from a run's file
        kinds = ", ".join(module.name for module in iter_modules(__path__))
        raise ValueError(f"{spec.kind} {list(spec.arguments)} is none of the layers: {kinds}") from None
    return layer
