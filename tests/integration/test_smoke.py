"""Real containers. In place of a GPU they get the output of one, as recorded on an H100."""

import io
import signal
import tarfile
from xml.etree import ElementTree

import pytest

from cudamatrix.smoke.probe import INSTALLED
from support.commands import finish, start, wait_until
from support.imports import derive_image, glibc, import_image, tar_of
from support.stacks import small_matrix

pytestmark = pytest.mark.usefixtures("built", "gpu")


def containers(engine):
    return engine.client.api.containers(all=True)


def test_a_pass_is_recorded_in_every_form(cli, gpu, built, engine):
    gpu.play("without-torch")
    [run] = cli("smoke", "--provoke-fault", "--json", "--junit", "junit.xml", "--summary", "summary.md").json["runs"]
    assert (run["status"], run["grade"], run["digest"]) == ("passed", "verified", built["digest"])
    assert len(list(cli.folder.glob("evidence/*/smoke-*.json"))) == 1
    [suite] = ElementTree.parse("junit.xml").getroot()
    assert (suite.get("failures"), int(suite.get("tests"))) == ("0", len(run["checks"]) + 1)
    assert "| wgmma | passed |" in (cli.folder / "summary.md").read_text()
    assert (containers(engine), engine.client.api.volumes()["Volumes"] or []) == ([], [])


def test_no_gpu_is_never_a_pass(cli):
    [run] = cli("smoke", "--device", "7", "--json", code=3).json["runs"]
    assert (run["status"], run["grade"]) == ("blocked", None)
    assert run["cause"] in ("no-gpu-in-container", "container-toolkit-missing")


def test_the_real_probe_tells_no_driver_from_an_old_one(cli):
    [run] = cli("smoke", "--device", "driverless", "--json", code=3).json["runs"]
    assert (run["cause"], run["checks"][0]["error"]) == ("no-gpu-in-container", 35)


def test_a_probe_is_brought_into_a_foreign_image(cli, engine, built, inside):
    container = engine.client.api.create_container(built["tag"], "none")
    with tarfile.open(fileobj=io.BytesIO(b"".join(engine.client.api.get_archive(container, INSTALLED)[0]))) as archive:
        (cli.folder / "probe").write_bytes(archive.extractfile("cudamatrix-probe").read())
    engine.client.api.remove_container(container)
    import_image(engine, "foreign:1", tar_of(glibc()))
    [run] = cli("smoke", "--image", "foreign:1", "--probe", "probe", "--device", "driverless", "--json", code=3).json[
        "runs"
    ]
    assert run["checks"][0]["error"] == 35


def test_own_checks_run_confined_and_are_cut_off(cli, gpu, index, monkeypatch):
    monkeypatch.setattr("cudamatrix.smoke.sandbox._GRACE_SECONDS", 2)  # the player keeps no limit of its own
    confined = "test $(id -u) != 0; ! touch /x; test $(ls /sys/class/net | grep -c eth) = 0; echo '<b>|ok'"
    cli.write("raise SystemExit('CUDA error: an illegal instruction was encountered')", "fault.py")
    checks = [
        f'{{name: confined, run: "{confined}"}}',
        "{name: hang, run: sleep 600, timeout: 1}",
        "{name: fault, script: fault.py}",
        "{name: blackwell, run: 'false', requires: fp4}",
    ]
    cli.write(small_matrix(index.host, f"checks: [{', '.join(checks)}]"))
    gpu.play("without-torch")
    [run] = cli("smoke", "--json", "--summary", "summary.md", code=1).json["runs"]
    assert [check["status"] for check in run["checks"][-4:]] == ["passed", "failed", "failed", "skipped"]
    assert "time limit" in run["checks"][-3]["detail"]
    assert run["cause"] == "illegal-instruction"
    assert r"\<b\>\|ok" in (cli.folder / "summary.md").read_text()


def test_each_gpu_gets_a_run(cli, gpu):
    gpu.play("without-torch", lambda text: text.replace('"count": 1', '"count": 2'))
    assert [run["status"] for run in cli("smoke", "--json").json["runs"]] == ["passed", "passed"]


@pytest.mark.parametrize("claim", [("--gpu", "H200"), ("--gpu", "8.0"), ("--driver", "535")])
def test_a_runner_that_is_not_what_it_claims_is_blocked(cli, gpu, claim):
    gpu.play("without-torch")
    assert "this runner is listed as" in cli("smoke", *claim, code=3).err


def test_an_image_that_is_not_built_or_not_of_that_row(cli, engine, built, index):
    other = derive_image(engine, built["tag"], "other:1", ["LABEL cudamatrix.name=other"])
    assert "was not built from the row" in cli("smoke", "--cuda", "12.4", "--image", other, code=2).err
    cli.write(small_matrix(index.host, "name: unbuilt"))
    assert "not built yet" in cli("smoke", code=3).err


@pytest.mark.parametrize(("how", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_a_killed_run_leaves_no_container_behind_the_next(cli, gpu, engine, how, status):
    gpu.play("without-torch", delay=30)
    process = start("smoke")
    wait_until(engine.client.api.containers, "the container")
    process.send_signal(how)
    finish(process).expect(status)
    assert len(containers(engine)) == (how == signal.SIGKILL)
    assert list(cli.folder.glob("evidence/*/smoke*")) == []
    gpu.play("without-torch")
    cli("smoke")
    assert containers(engine) == []
