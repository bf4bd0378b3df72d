import pytest


@pytest.mark.parametrize(
    ("flags", "verdict", "cause", "fix"),
    [
        ("--gpu 5090 --torch 2.6.0 --driver 570", "fails", "arch-not-in-binary", "cuda: 12.8"),
        ("--gpu 5090 --torch 2.10.0 --driver 570", "native", None, "Nothing"),
        ("--gpu A100 --torch 2.14.1 --driver 535", "fails", "driver-too-old", "580.65.06"),
        ("--gpu A100 --torch 2.10.0 --driver 535", "native", None, "Nothing"),
        ("--gpu T4 --torch 2.11.0", "partial", "arch-not-in-binary", "torch==2.10.0"),
        ("--gpu V100 --cuda 13.0", "fails", "toolkit-dropped-arch", "torch=="),
        ("--gpu GH200 --torch 2.9.1", "fails", "cpu-only-torch", "linux/arm64"),
        ("--gpu H100 --torch 2.9.1+cpu", "fails", "cpu-only-torch", "torch==2.9.1"),
        ("--gpu H100 --torch 2.99.0", "unknown", None, "cudamatrix audit"),
    ],
)
def test_answers(cli, flags, verdict, cause, fix):
    found = cli("check", *flags.split(), "--json", code=int(verdict in ("fails", "partial"))).json
    assert (found["verdict"], found["cause"]) == (verdict, cause)
    assert fix in found["fix"]


def test_it_says_what_it_assumed_and_how_to_compile(cli):
    out = cli("check", "--gpu", "NVIDIA GeForce RTX 5090", "--torch", "2.10.0").out
    for words in ("PyPI's wheel", "570", "fp4", "TORCH_CUDA_ARCH_LIST=12.0", "arch=compute_120,code=sm_120"):
        assert words in out


def test_an_ambiguous_name_lists_the_candidates(cli):
    error = cli("check", "--gpu", "RTX 6000", code=2).err
    assert all(capability in error for capability in ("7.5", "8.6", "8.9", "12.0"))
