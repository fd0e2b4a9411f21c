"""Loading libcudnn and its Python frontend, so that both APIs reach one copy of the library."""

import ctypes
from functools import cache
from typing import Any

from opsuite.errors import Missing

_CURE = "install opwatch[cuda13], or opwatch[cuda12] for a driver older than 580"


@cache
def _load() -> tuple[ctypes.CDLL, Any]:
    try:
        # First, because it loads the libcudnn on LD_LIBRARY_PATH, if there is one, in preference to the wheel's.
        import cudnn
        from cuda import pathfinder

        # CuPy and PyTorch accept an older cuda-pathfinder, so one may be installed.
        if tuple(map(int, pathfinder.__version__.split(".")[:2])) < (1, 7):
            raise Missing(f"cuda-pathfinder {pathfinder.__version__} cannot find cuDNN; upgrade it to 1.7 or later")
        # cuDNN and the frontend open these by their bare names, which finds a wheel's copy only once it is loaded.
        for companion in ("cudart", "nvrtc"):
            pathfinder.load_nvidia_dynamic_lib(companion)
        libcudnn = ctypes.CDLL(pathfinder.load_nvidia_dynamic_lib("cudnn").abs_path)
    except (ImportError, OSError, RuntimeError) as error:
        cause = str(error).partition("\n")[0]
        raise Missing(f"cuDNN cannot be loaded ({cause}); {_CURE}") from error
    # `cudnn.pygraph` wraps this module's graph, but cannot state an alignment and may pick kernels of its own.
    frontend = getattr(cudnn, "_pybind_module", None)
    if not hasattr(frontend, "backend_graph"):
        raise Missing(f"this is not cuDNN frontend 1.27 but {getattr(cudnn, '__version__', cudnn)}; {_CURE}")
    # If PyTorch loaded another libcudnn earlier, that is the one found above, and the frontend must follow.
    cudnn._pybind_module._set_dlhandle_cudnn(libcudnn._handle)
    return libcudnn, frontend


def libcudnn() -> ctypes.CDLL:
    return _load()[0]


def frontend() -> Any:
    """The frontend's binding of its C++ graph API."""
    return _load()[1]


def versions() -> dict[str, str]:
    number = frontend().backend_version()
    import cudnn

    return {"cudnn": f"{number // 10000}.{number // 100 % 100}.{number % 100}", "cudnn_frontend": cudnn.__version__}
