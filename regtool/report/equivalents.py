"""The same regularization, as other libraries spell it."""

from regtool.config import Config


def equivalents(config: Config, m: int) -> list[tuple[str, ...]]:
    """Rows of: regtool, scikit-learn's MLP, Keras, PyTorch. `m` is the number of training rows."""
    penalties, size = config.regularization, config.training.batch_size
    lambd, batch = penalties.lambd, m if size == "full" else min(size, m)
    rows: list[tuple[str, ...]] = []
    rows.append(
        (
            f"lambda {lambd:g}",
            f"alpha={lambd * batch / m:.4g}",
            f"L2({lambd / (2 * m):.4g})",
            f"weight_decay={lambd / m:.4g}",
        )
    )
    if penalties.l1:
        rows.append(
            (
                f"l1 {penalties.l1:g}",
                "none",
                f"L1({penalties.l1 / m:.4g})",
                f"loss += {penalties.l1 / m:.4g} * W.abs().sum()",
            )
        )
    for kept in sorted({*config.keep_probs, penalties.input_keep_prob} - {1}):
        rows.append((f"keep_prob {kept:g}", "none", f"Dropout({1 - kept:.4g})", f"Dropout(p={1 - kept:.4g})"))
    if decay := penalties.weight_decay:
        rows.append(
            (f"weight_decay {decay:g}", "none", f"AdamW(weight_decay={decay:g})", f"AdamW(weight_decay={decay:g})")
        )
    if norm := penalties.max_norm:
        rows.append((f"max_norm {norm:g}", "none", f"MaxNorm({norm:g})", f"W.renorm_(2, 0, {norm:g})"))
    if smoothing := penalties.label_smoothing:
        rows.append((f"label_smoothing {smoothing:g}", "none", *[f"label_smoothing={smoothing:g}"] * 2))
    if stopping := penalties.early_stopping:
        keras = f"EarlyStopping(patience={stopping.patience}, restore_best_weights=True)"
        rows.append(
            (
                f"patience {stopping.patience}",
                f"early_stopping=True, n_iter_no_change={stopping.patience}",
                keras,
                "by hand",
            )
        )
    return rows
