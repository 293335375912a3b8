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


# Pictures are (batch, height, width, channels). Each layer returns its output, and a function that takes the output's
# gradient and returns those of the input and of each parameter.


def conv(A, W, b=0):
    """W is (3, 3, channels in, channels out)."""
    padded = np.pad(A, ((0, 0), (1, 1), (1, 1), (0, 0)))
    Z = np.zeros((*A.shape[:3], W.shape[3]))
    for y, x in np.ndindex(A.shape[1:3]):
        Z[:, y, x] = np.tensordot(padded[:, y : y + 3, x : x + 3], W, 3) + b

    def backward(dZ):
        d_padded, dW = np.zeros_like(padded), np.zeros_like(W)
        for y, x in np.ndindex(A.shape[1:3]):
            dW += np.tensordot(padded[:, y : y + 3, x : x + 3], dZ[:, y, x], (0, 0))
            d_padded[:, y : y + 3, x : x + 3] += np.tensordot(dZ[:, y, x], W, (1, 3))
        return d_padded[:, 1:-1, 1:-1], dW, *[dZ.sum(axis=(0, 1, 2))] * np.ndim(b)

    return Z, backward


def max_pool(Z):
    batch, height, width, channels = Z.shape
    A, sources = np.zeros((batch, height // 2, width // 2, channels)), {}
    for n, y, x, c in np.ndindex(A.shape):
        sources[n, y, x, c] = max(((n, 2 * y + i, 2 * x + j, c) for i in (0, 1) for j in (0, 1)), key=Z.__getitem__)
        A[n, y, x, c] = Z[sources[n, y, x, c]]

    def backward(dA):
        dZ = np.zeros_like(Z)
        for at, source in sources.items():
            dZ[source] = dA[at]
        return (dZ,)

    return A, backward


def batch_norm(Z, gamma, beta):
    """By the chain rule, a step at a time, as in Ioffe and Szegedy (2015)."""
    axes, n = tuple(range(Z.ndim - 1)), Z[..., 0].size
    centred = Z - Z.mean(axes)
    variance = (centred**2).mean(axes) + 1e-5

    def backward(d):
        d_variance = (d * gamma * centred).sum(axes) * -0.5 * variance**-1.5
        d_centred = d * gamma / np.sqrt(variance) + d_variance * 2 * centred / n
        return d_centred - d_centred.mean(axes), (d * centred / np.sqrt(variance)).sum(axes), d.sum(axes)

    return gamma * centred / np.sqrt(variance) + beta, backward


def dense(A, W, b):
    """A picture is flattened by row, then channel, then column."""
    ordered = A.swapaxes(2, 3) if A.ndim == 4 else A
    flat = ordered.reshape(len(A), -1)

    def backward(dZ):
        dA = (dZ @ W.T).reshape(ordered.shape)
        return dA.swapaxes(2, 3) if A.ndim == 4 else dA, flat.T @ dZ, dZ.sum(axis=0)

    return flat @ W + b, backward


def conv_cost_and_gradients(network, parameters, X, y, lambda_over_m):
    """Of a softmax net. `parameters` are those that learn, as the layers need them; matrices are the weights."""
    waiting, backwards, A = list(parameters), [], X
    g, g_prime = ACTIVATIONS[network.activation]

    def apply(layer, count=0):
        nonlocal A
        A, backward = layer(A, *(waiting.pop(0) for _ in range(count)))
        backwards.append(backward)

    def activate():
        if network.batch_norm:
            apply(batch_norm, 2)
        apply(lambda Z: (g(Z), lambda dA: (dA * g_prime(Z),)))

    for block in network.blocks:
        for number in range(1, len(block) + 1):
            apply(conv, 1 if network.batch_norm else 2)
            if number == len(block):
                apply(max_pool)
            activate()
    for _ in network.hidden:
        apply(dense, 2)
        activate()
    apply(dense, 2)
    P, Y = np.exp(A) / np.exp(A).sum(axis=1, keepdims=True), np.eye(A.shape[1])[y]
    d, gradients = (P - Y) / len(y), []
    for backward in reversed(backwards):
        d, *own = backward(d)
        gradients[:0] = own
    J = -(Y * np.log(P)).sum() / len(y) + sum(lambda_over_m / 2 * (W**2).sum() for W in parameters if W.ndim > 1)
    return J, [own + lambda_over_m * W * (W.ndim > 1) for own, W in zip(gradients, parameters, strict=True)]


def orthogonalized(G):
    U, S, Vt = np.linalg.svd(G, full_matrices=False)
    S /= np.linalg.norm(S, 4)
    for a, b, c in (8.1353, -23.5905, 17.269), (3.7278, -2.7603, 0.5325), (2.8263, -2.0925, 0.4584):
        S = a * S + b * S**3 + c * S**5
    return 0.9 * U * S @ Vt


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
