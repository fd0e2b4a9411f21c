"""The norms, as both of cuDNN's APIs document them. Statistics are taken `over` some axes."""

from tests.cudnn_proofs.host_memory import require_saved


def over_all_but_channels(x):
    return [0, *range(2, x.ndim)]


def normalise(x, scale, bias, eps, over, *, centred=True):
    """y, the mean and the inverse deviation."""
    mean = x.mean(over, keepdim=True) * centred
    inverse = ((x - mean).square().mean(over, keepdim=True) + eps).rsqrt()
    return (x - mean) * inverse * scale + bias, mean, inverse


def norm_gradients(x, dy, scale, mean, inverse, over):
    """dx, dscale and dbias, from the saved inverse deviation. An RMS norm has no mean."""
    centre = 0
    if mean is not None:
        centre = x.mean(over, keepdim=True)
        require_saved(mean, centre)
    unit, weighted = (x - centre) * inverse, dy * scale
    drift = 0 if mean is None else weighted.mean(over, keepdim=True)
    dx = (weighted - drift - unit * (weighted * unit).mean(over, keepdim=True)) * inverse
    return dx, (dy * unit).sum_to_size(scale.shape), dy.sum_to_size(scale.shape)
