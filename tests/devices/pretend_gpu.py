"""A pretend GPU for a torch without one: real numbers, and a GPU's rules on mixing devices.

Importing it registers a backend for the whole process, so it needs a process of its own. It rests
on private parts of torch 2.13. It also counts where the host waits for it, by line of the package.
"""

import collections
import contextlib
import traceback
from pathlib import Path
from unittest import mock

import torch
from torch.utils._python_dispatch import TorchDispatchMode, return_and_correct_aliasing
from torch.utils._pytree import tree_leaves, tree_map
from torch.utils.backend_registration import _setup_privateuseone_for_python_backend

_setup_privateuseone_for_python_backend("pretend")
torch.pretend.get_amp_supported_dtype = lambda: [torch.bfloat16]
aten, GPU, CPU = torch.ops.aten, torch.device("pretend", 0), torch.device("cpu")
MAY_MIX = {aten._to_copy, aten.copy_}
INDEXED = {aten.index, aten.index_put, aten.index_put_, aten._index_put_impl_}
# Under CUDA, `eigh` waits too, to learn whether it has converged.
WAITS = {aten._local_scalar_dense, aten.nonzero, aten.equal, aten.is_nonzero, aten._linalg_eigh}
waits = collections.Counter()


class OnGpu(torch.Tensor):
    """A tensor that says it is on the GPU, and holds its numbers in one on the CPU."""

    __torch_function__ = torch._C._disabled_torch_function_impl

    @staticmethod
    def __new__(cls, data):
        self = cls._make_wrapper_subclass(
            cls, data.shape, data.stride(), data.storage_offset(), dtype=data.dtype, device=GPU
        )
        self.held = data
        return self

    def __repr__(self):
        return f"OnGpu({self.held})"

    def __deepcopy__(self, memo):
        twin = OnGpu(self.held.clone()).requires_grad_(self.requires_grad)
        twin._is_param = getattr(self, "_is_param", False)
        return twin

    @classmethod
    def __torch_dispatch__(cls, func, types, args=(), kwargs=None):
        return _run(func, args, kwargs or {})


class _Dispatcher(TorchDispatchMode):
    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        return _run(func, args, kwargs or {})


def _run(func, args, kwargs):
    op, asked = func.overloadpacket, kwargs.get("device")
    tensors = [t for t in tree_leaves((args, kwargs)) if isinstance(t, torch.Tensor)]
    from_gpu = any(isinstance(t, OnGpu) for t in tensors)
    to_gpu = from_gpu if asked is None else asked.type == GPU.type
    if not from_gpu and not to_gpu:
        return func(*args, **kwargs)

    # As under CUDA, scalars and indices may stay on the CPU.
    strays = [t for t in tensors if not isinstance(t, OnGpu) and t.ndim]
    if op in INDEXED and isinstance(args[0], OnGpu):
        strays = [t for t in strays if not any(t is index for index in args[1])]
    if from_gpu and strays and op not in MAY_MIX:
        raise RuntimeError(f"{func}: expected all tensors on one device")
    if op in WAITS or (op is aten._to_copy and to_gpu != from_gpu) or (op is aten.copy_ and strays):
        waits[_calling_line()] += 1

    on_cpu = kwargs | ({"device": CPU} if asked else {})
    out = func(*tree_map(_held, args), **tree_map(_held, on_cpu))
    if op is aten.copy_:
        return args[0]
    if not to_gpu or out is None:
        return out
    out = tree_map(lambda t: OnGpu(t) if isinstance(t, torch.Tensor) else t, out)
    return return_and_correct_aliasing(func, args, kwargs, out) if from_gpu else out


def _held(value):
    return value.held if isinstance(value, OnGpu) else value


def _calling_line():
    for frame, line in traceback.walk_stack(None):
        if "lostcities_env" in (path := Path(frame.f_code.co_filename)).parts:
            return f"{path.name}:{line}"
    return "elsewhere"


def _move_module(module, *args, real=torch.nn.Module.to):
    """A parameter stays the same object when it moves, as on a GPU."""
    torch.__future__.set_swap_module_params_on_conversion(True)
    try:
        return real(module, *args)
    finally:
        torch.__future__.set_swap_module_params_on_conversion(False)


@contextlib.contextmanager
def pretend_gpu():
    """Within this, tensors and modules can move to `GPU`."""
    with (
        mock.patch("lostcities_env.training.ppo.learner.uses_bfloat16", return_value=False),
        mock.patch.object(torch.nn.Module, "to", _move_module),
        torch.autograd.set_multithreading_enabled(False),
        _Dispatcher(),
    ):
        torch._C._set_only_lift_cpu_tensors(True)  # so that torch.tensor(x, device=...) comes to us
        try:
            yield
        finally:
            torch._C._set_only_lift_cpu_tensors(False)
