"""The course's network, slow and plain, in float64. It shares no code with the engine."""

import numpy as np

ACTIVATIONS = {
    "relu": (lambda Z: np.maximum(Z, 0), lambda Z: (Z > 0) * 1.0),
    "tanh": (np.tanh, lambda Z: 1 / np.cosh(Z) ** 2),
    "sigmoid": (lambda Z: 1 / (1 + np.exp(-Z)), lambda Z: np.exp(-Z) / (1 + np.exp(-Z)) ** 2),
}


def cost_and_gradients(W, b, X, y, stack, net, m, masks):
    """W[l] is (out, in), X is (inputs, batch), and masks[l] belongs to layer l, the input being 0."""
    name = next((spec.arguments[0] for spec in stack.architecture.specs if spec.kind == "activation"), "relu")
    g, g_prime = ACTIVATIONS[name]
    A, Z, batch, loss = [X * masks[0] / net.keep_probs[0]], [], len(y), stack.architecture.loss
    for layer in range(len(W)):
        Z.append(W[layer] @ A[-1] + b[layer])
        if layer < len(W) - 1:
            A.append(g(Z[-1]) * masks[layer + 1] / net.keep_probs[layer + 1])
    smoothing = stack.label_smoothing
    if loss == "binary":
        Y, AL = y * (1 - smoothing) + smoothing / 2, 1 / (1 + np.exp(-Z[-1]))
        losses = -(Y * np.log(AL) + (1 - Y) * np.log(1 - AL))
    elif loss == "multiclass":
        classes = len(Z[-1])
        Y, AL = np.eye(classes)[:, y] * (1 - smoothing) + smoothing / classes, np.exp(Z[-1]) / np.exp(Z[-1]).sum(0)
        losses = -Y * np.log(AL)
    elif loss == "poisson":
        Y, AL = y, np.exp(Z[-1])
        losses = AL - Y * Z[-1]
    else:
        Y, AL = y, Z[-1]
        losses = (AL - Y) ** 2 / 2
    weights = np.array(stack.class_weights)[y] if stack.class_weights else 1
    J = (losses * weights).sum() / batch + sum(
        net.penalties.lambd / (2 * m) * (w**2).sum() + net.penalties.l1 / m * abs(w).sum() for w in W
    )
    dZ, dW, db = (AL - Y) * weights / batch, [], []
    for layer in reversed(range(len(W))):
        dW.insert(0, dZ @ A[layer].T)
        db.insert(0, dZ.sum(axis=1, keepdims=True))
        if layer:
            dZ = W[layer].T @ dZ * masks[layer] / net.keep_probs[layer] * g_prime(Z[layer - 1])
    if stack.clip_norm:
        shrink = min(1, stack.clip_norm / np.sqrt(sum((d**2).sum() for d in dW + db)))
        dW, db = [d * shrink for d in dW], [d * shrink for d in db]
    return (
        J,
        [d + net.penalties.lambd / m * w + net.penalties.l1 / m * np.sign(w) for d, w in zip(dW, W, strict=True)],
        db,
    )


def orthogonalized(G):
    U, S, Vt = np.linalg.svd(G, full_matrices=False)
    S /= np.linalg.norm(S)
    for _ in range(4):
        S = 3.4445 * S - 4.775 * S**3 + 2.0315 * S**5
    return U * S @ Vt


def update(W, b, dW, db, v, s, t, stack, net):
    alpha, beta1, beta2 = net.learning_rate, stack.beta1, stack.beta2
    for w in W:
        w *= 1 - alpha * net.penalties.weight_decay
    for i, (parameter, d) in enumerate(zip(W + b, dW + db, strict=True)):
        if stack.optimizer == "muon" and i < len(W) - 1:
            v[i] = beta1 * v[i] + d
            parameter -= alpha * max(1, d.shape[0] / d.shape[1]) ** 0.5 * orthogonalized(d + beta1 * v[i])
            continue
        v[i] = beta1 * v[i] + (1 - beta1) * d
        s[i] = beta2 * s[i] + (1 - beta2) * d**2
        step = {
            "sgd": d,
            "momentum": v[i],
            "rmsprop": d / (np.sqrt(s[i]) + 1e-8),
            "adam": v[i] / (1 - beta1**t) / (np.sqrt(s[i] / (1 - beta2**t)) + 1e-8),
        }
        parameter -= alpha * step[stack.optimizer.replace("muon", "adam")]
    for w in W if net.penalties.max_norm else ():
        w *= np.minimum(1, net.penalties.max_norm / np.linalg.norm(w, axis=1, keepdims=True))
