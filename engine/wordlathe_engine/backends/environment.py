"""The variables that each back end's process starts with. A command reads them before importing much else."""


def _malloc(**settings: int) -> dict[str, str]:
    return {"GLIBC_TUNABLES": ":".join(f"glibc.malloc.{name}={value}" for name, value in settings.items())}


ENVIRONMENTS = {
    # Huge pages make the weights quicker to stream. Without the threshold, loading leaves holes in the heap.
    "step": _malloc(hugetlb=1, mmap_threshold=1 << 20),
    # Each step copies the attention state into new memory. Reusing blocks, in huge pages, saves the page
    # faults. glibc gives blocks of a few megabytes huge pages only from a heap that grows in large steps.
    "ctranslate2": _malloc(hugetlb=1, mmap_threshold=32 << 20, top_pad=16 << 20)
    | {"CT2_CPU_ALLOCATOR_CACHE_MB": "1024"}
    # On a busy computer, a thread that spins for long keeps the one that it waits for off the core.
    | {"GOMP_SPINCOUNT": "3000"},
}
