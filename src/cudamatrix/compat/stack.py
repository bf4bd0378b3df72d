"""Everything in an image that holds GPU code, judged together."""

from dataclasses import dataclass

from cudamatrix.compat.cudnn import Cudnn, judge_cudnn
from cudamatrix.compat.gpus import architecture, describe
from cudamatrix.compat.platforms import Platform
from cudamatrix.compat.pytorch import TorchBuild, judge_torch
from cudamatrix.compat.targets import Target
from cudamatrix.compat.verdict import Code, Host, Judgement, Verdict, judge, worst
from cudamatrix.compat.versions import CudaVersion


@dataclass(frozen=True, kw_only=True)
class Stack:
    """`targets` is what the image's own kernels are compiled for; leave it empty to judge the libraries alone."""

    cuda: CudaVersion
    platform: Platform = Platform.AMD64
    targets: frozenset[Target] = frozenset()
    torch: TorchBuild | None = None
    cudnn: Cudnn | None = None


def judge_stack(stack: Stack, host: Host) -> Judgement:
    known = architecture(host.gpu)
    if known and known.arm and stack.platform is not Platform.ARM64:
        reason = f"{describe(host.gpu)} comes with an Arm CPU, and this is for {stack.platform}"
        return Judgement(verdict=Verdict.FAILS, reason=reason, cause="arch-not-in-binary")
    parts = []
    if stack.torch:
        parts.append(judge_torch(stack.torch, host))
    if stack.targets:
        parts.append(judge(Code(targets=stack.targets, toolkit=stack.cuda), host).about(f"CUDA {stack.cuda} kernels"))
    if stack.cudnn:
        parts.append(judge_cudnn(stack.cudnn, stack.cuda, host.gpu))
    return worst(parts or [Judgement(verdict=Verdict.UNKNOWN, reason="there is no GPU code to judge")])
