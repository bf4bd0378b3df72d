from setuptools import setup
from torch.utils.cpp_extension import BuildExtension, CUDAExtension

# No -gencode here: torch takes the row's architectures from TORCH_CUDA_ARCH_LIST.
setup(
    name="rowscale",
    version="1.0",
    packages=["rowscale"],
    ext_modules=[CUDAExtension("rowscale._kernels", ["scale.cu"])],
    cmdclass={"build_ext": BuildExtension},
)
