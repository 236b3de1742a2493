"""A GPU for computers that have none. Only the device is false: libraries are really found and opened.

The driver and cuBLAS are small C libraries. In child processes, CTranslate2 is wrapped so that a model
"on the GPU" opens cuBLAS by its bare name, as the real one does, meets any planned fault, and computes on
the CPU.
"""

import ctypes
import json
import os
import shutil
import signal
import subprocess
import sys
from types import SimpleNamespace

DRIVER = """
#include <stdlib.h>
#include <string.h>
static long long setting(const char *name) { return atoll(getenv(name)); }
static long current;
int cuInit(unsigned flags) { return setting("FAKE_STATUS"); }
int cuGetErrorString(int status, const char **text) { *text = "driver mismatch"; return 0; }
int cuDriverGetVersion(int *version) { *version = setting("FAKE_VERSION"); return 0; }
int cuDeviceGetCount(int *count) { *count = 2; return 0; }
int cuDeviceGet(int *device, int index) { *device = index; return 0; }
int cuDeviceGetName(char *name, int size, int device) { strncpy(name, "Test GPU", size); return 0; }
int cuDeviceTotalMem_v2(size_t *bytes, int device) { *bytes = 12000000000; return 0; }
int cuDeviceGetAttribute(int *value, int which, int device) { *value = which == 75 ? 8 : 6; return 0; }
int cuDevicePrimaryCtxRetain(void **context, int device) { *context = (void *)(1L + device); return 0; }
int cuCtxPushCurrent_v2(void *context) { current = (long)context; return 0; }
int cuCtxPopCurrent_v2(void **context) { current = 0; return 0; }
int cuMemGetInfo_v2(size_t *free, size_t *total) {
    *free = setting(current == 1 ? "FAKE_FREE_0" : "FAKE_FREE_1");
    return current ? 0 : 201;
}
"""
CUBLAS = "int cublasGetProperty(int which, int *value) { *value = which ? which : 12; return 0; }"
CUBLAS_NAME = "libcublas.so.12"
COMPUTE_TYPES = {"int8", "int8_float16", "int8_float32", "float16", "float32"}
ERRORS = {
    "out of memory": "CUDA failed with error out of memory",
    "not supported": "cuBLAS failed with status CUBLAS_STATUS_NOT_SUPPORTED",
    "no kernel": "parallel_for failed: cudaErrorNoKernelImageForDevice: no kernel image is available",
}


def can_be_faked():
    """Not beside a real driver or cuBLAS, which would be found."""
    from wordlathe_engine.backends.ctranslate2 import cublas, cuda

    has_cublas = any((folder / CUBLAS_NAME).exists() for folder in cublas.folders())
    return sys.platform == "linux" and shutil.which("cc") and not (cuda.has_driver() or has_cublas)


def build(folder):
    for name, source in {"libcuda.so.1": DRIVER, CUBLAS_NAME: CUBLAS, "libcublasLt.so.12": "int lt;"}.items():
        command = ["cc", "-shared", "-fPIC", f"-Wl,-soname,{name}", "-o", folder / name, "-x", "c", "-"]
        subprocess.run(command, input=source, text=True, check=True)
    return folder


class FakeGpus:
    """Two of them, with cuBLAS where the cuda extra puts it."""

    def __init__(self, libraries, folder, monkeypatch):
        self._monkeypatch = monkeypatch
        self.site = folder / "site é"
        self.cublas = self.site / "nvidia" / "cublas" / "lib"
        shutil.copytree(libraries, self.cublas, ignore=shutil.ignore_patterns("libcuda.*"))
        shutil.copy(libraries / "libcuda.so.1", self.site)
        shutil.copy(__file__, self.site)
        (self.site / "sitecustomize.py").write_text("import fake_gpu\nfake_gpu.wrap_ctranslate2()\n")
        monkeypatch.setenv("PYTHONPATH", str(self.site), prepend=os.pathsep)
        monkeypatch.setenv("LD_LIBRARY_PATH", str(self.site), prepend=os.pathsep)
        for name in ("runner.pool.has_driver", "runner.pool.may_have_gpu", "backends.choice.has_driver"):
            monkeypatch.setattr(f"wordlathe_engine.{name}", lambda: True)
        self.set(status=0, version=12080, free_0=9 * 10**9, free_1=9 * 10**9)
        self.fail({})

    def set(self, **settings):
        for name, value in settings.items():
            self._monkeypatch.setenv(f"FAKE_{name.upper()}", str(value))

    def fail(self, faults):
        """From a compute type, "any" or "long prompt" to one of ERRORS, "crash", "hang" or "nan"."""
        self.set(faults=json.dumps(faults))


def wrap_ctranslate2():
    import ctranslate2

    supported = ctranslate2.get_supported_compute_types
    ctranslate2.get_cuda_device_count = lambda: 2
    ctranslate2.get_supported_compute_types = lambda device, index=0: (
        COMPUTE_TYPES if device == "cuda" else supported(device)
    )
    for name in ("Generator", "Translator"):
        setattr(ctranslate2, name, _on_any_device(getattr(ctranslate2, name)))


def _on_any_device(real):
    def construct(folder, device, *, compute_type, **options):
        if device == "cpu":
            return real(folder, device, compute_type=compute_type, **options)
        return _OnGpu(real(folder, compute_type="float32", intra_threads=1), compute_type)

    return construct


class _OnGpu:
    device = "cuda"

    def __init__(self, native, compute_type):
        self._native, self.compute_type = native, compute_type

    def __getattr__(self, method):
        def infer(rows, *arguments, **options):
            try:
                ctypes.CDLL(CUBLAS_NAME)
            except OSError:
                raise RuntimeError(f"Library {CUBLAS_NAME} is not found or cannot be loaded") from None
            faults = json.loads(os.environ["FAKE_FAULTS"])
            occasions = ("any", self.compute_type, "long prompt" if len(rows[0]) > 20 else "")
            fault = next((faults[occasion] for occasion in occasions if occasion in faults), None)
            if fault == "crash":
                os.kill(os.getpid(), signal.SIGKILL)
            if fault == "hang":
                signal.pause()
            if fault == "nan":
                return [SimpleNamespace(log_probs=[float("nan")])]
            if fault:
                raise RuntimeError(ERRORS[fault])
            return getattr(self._native, method)(rows, *arguments, **options)

        return infer
