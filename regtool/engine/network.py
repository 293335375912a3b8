"""Forward and backward propagation through a stack of nets. Training and prediction share the forward pass."""

from collections.abc import Callable, Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple

from regtool.array_types import Array
from regtool.engine import losses
from regtool.engine.architecture import Architecture
from regtool.engine.layer import Binding, InputPass, Layer, Masks, Pass
from regtool.engine.shards import Shard


class Batch(NamedTuple):
    """A leading axis of 1 stands for all nets."""

    X: Array  # (K, inputs + 1, batch), the last row ones
    Y: Array  # (K, outputs, batch)
    share: Array  # each example's part in the cost: 1 / batch, times its class weight
    masks: Masks

    def part(self, rows: slice) -> Batch:
        masks = [None if D is None else D[..., rows] for D in self.masks]
        return Batch(
            self.X[..., rows], self.Y[..., rows], self.share[..., rows] if self.share.ndim else self.share, masks
        )

    def with_first_units(self, units: slice) -> Batch:
        """For a net that has only these of the first hidden layer's. Any row of a mask will do for the ones."""
        of_inputs, D, *others = self.masks
        return self._replace(masks=[of_inputs, None if D is None else D[:, units.start : units.stop + 1], *others])


class Network:
    """For batches of one size. With no `gradient` to fill, it can only predict."""

    def __init__(
        self,
        architecture: Architecture,
        theta: Array,
        batch: int | Shard,
        gradient: Array | None = None,
        keep_probs: Sequence[tuple[float, ...]] = (),
    ) -> None:
        self._loss, self._layers, self._inputs = architecture.loss, architecture.layers, InputPass()
        self.passes: list[tuple[Layer, Pass]] = []
        top: Pass = self._inputs
        start, shard = 0, Shard(slice(0, batch), batch) if isinstance(batch, int) else batch
        for layer, above in zip_longest(architecture.layers, architecture.layers[1:]):
            own = slice(start, start := start + layer.size)
            d_theta = None if gradient is None else gradient[:, own]
            if bound := layer.bind(Binding(top, theta[:, own], d_theta, shard, keep_probs, above)):
                self.passes.append((layer, top := bound))
        self.logits = top.output
        self._forward = [bound.forward for _, bound in self.passes]
        self._backward = [bound.backward for _, bound in reversed(self.passes)]

    def follow(self, layer: int, change: Callable[[Array], None]) -> None:
        """Has that layer's output changed in place, in each forward pass."""
        place = [own for own, _ in self.passes].index(self._layers[layer])
        output = self.passes[place][1].output
        self._forward.insert(place + 1, lambda masks: change(output))

    def forward(self, X: Array, masks: Masks = ()) -> Array:
        """The logits Z, (K, outputs, batch), in a buffer that the next call overwrites."""
        self._inputs.output = X
        for forward in self._forward:
            forward(masks)
        return self.logits

    def pre_activations(self, X: Array) -> Iterator[Array]:
        """The Z that each activation is about to overwrite, flattened."""
        self._inputs.output = X
        for layer, bound in self.passes:
            if layer.is_activation:
                yield bound.output[:, :-1].flatten()
            bound.forward(())

    def backpropagate(self, batch: Batch) -> None:
        """Fills the gradient with ∂(mean loss)/∂θ, starting from dZ = (Ŷ − Y) / batch."""
        dZ = self.forward(batch.X, batch.masks)
        losses.output(self._loss, dZ)
        dZ -= batch.Y
        dZ *= batch.share
        for backward in self._backward:
            backward()
