"""The same regularization, as other libraries spell it."""

from collections.abc import Iterator

from regtool.config import Config


def equivalents(config: Config, m: int, classes: int) -> Iterator[tuple[str, str, str, str]]:
    """Rows of: regtool, scikit-learn's MLP, Keras, PyTorch. `m` is the number of training rows."""
    own, size = config.regularization, config.training.batch_size
    batch = m if size == "full" else min(size, m)
    # Keras's and PyTorch's squared error has no ½, so against it every penalty must be twice as strong.
    per_row = (1 if classes else 2) / m
    l2, l1 = own.lambd * per_row, own.l1 * per_row
    yield f"lambda {own.lambd:g}", f"alpha={own.lambd * batch / m:.4g}", f"L2({l2 / 2:.4g})", f"weight_decay={l2:.4g}"
    if own.l1:
        yield f"l1 {own.l1:g}", "none", f"L1({l1:.4g})", f"loss += {l1:.4g} * W.abs().sum()"
    for kept in sorted({*config.keep_probs, own.input_keep_prob} - {1}):
        yield f"keep_prob {kept:g}", "none", f"Dropout({1 - kept:.4g})", f"Dropout(p={1 - kept:.4g})"
    if decay := own.weight_decay:
        yield f"weight_decay {decay:g}", "none", f"AdamW(weight_decay={decay:g})", f"AdamW(weight_decay={decay:g})"
    if norm := own.max_norm:
        yield f"max_norm {norm:g}", "none", f"MaxNorm({norm:g})", f"W.renorm_(2, 0, {norm:g})"
    if share := own.label_smoothing:
        option = f"label_smoothing={share:g}"  # which PyTorch's loss for two classes has not
        yield (
            f"label_smoothing {share:g}",
            "none",
            option,
            option if classes > 2 else f"y = {1 - share:g} * y + {share / 2:g}",
        )
    if stopping := own.early_stopping:
        patience = stopping.patience
        keras = f"EarlyStopping(patience={patience}, restore_best_weights=True)"
        yield f"patience {patience}", f"early_stopping=True, n_iter_no_change={patience}", keras, "by hand"
