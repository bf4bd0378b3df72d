import json

MATRIX = """
    images:
      - {cuda: 12.4, torch: 2.6.0}
      - {cuda: 13.0, torch: 2.14.1, platform: [amd64, arm64]}
    runners:
      - {labels: [self-hosted, 'rtx "5090"'], gpu: RTX 5090, driver: 580}
      - {labels: a100, gpu: A100, driver: 535}
      - {labels: gh200, gpu: GH200, driver: 580}
"""


def test_jobs_follow_the_model(cli):
    cli.write(MATRIX)
    jobs = cli("ci-matrix", "--github-output", "out").json
    assert [job["runs_on"] for job in jobs["build"]["include"]] == [
        ["ubuntu-24.04"],
        ["ubuntu-24.04"],
        ["ubuntu-24.04-arm"],
    ]
    assert [(job["name"][:8], job["platform"], job["gpu"], job["expect"]) for job in jobs["smoke"]["include"]] == [
        ("cuda12.4", "linux/amd64", "A100", "pass"),
        ("cuda13.0", "linux/amd64", "A100", "incompatible"),
        ("cuda12.4", "linux/amd64", "RTX 5090", "incompatible"),
        ("cuda13.0", "linux/amd64", "RTX 5090", "pass"),
        ("cuda13.0", "linux/arm64", "GH200", "pass"),
    ]
    assert {"sm_75", "sm_110"} <= set(jobs["uncovered"])
    written = (line.split("=", 1) for line in (cli.folder / "out").read_text().splitlines())
    assert {name: json.loads(value) for name, value in written} == jobs


def test_no_runner_gives_an_empty_matrix_and_a_flag(cli):
    cli.write("images: [{cuda: 12.8}]")
    jobs = cli("ci-matrix").json
    assert (jobs["smoke"], jobs["has_smoke"], jobs["has_build"]) == ({"include": []}, False, True)


def test_past_256_jobs_images_share_one(cli):
    rows = ", ".join(f"{{cuda: 12.8, name: n{number}}}" for number in range(300))
    cli.write(
        f"images: [{rows}]\nrunners: [{{labels: a, gpu: H100, driver: 580}}, {{labels: b, gpu: L4, driver: 535}}]"
    )
    jobs = cli("ci-matrix").json
    for kind, work in (("build", 300), ("smoke", 600)):
        assert len(jobs[kind]["include"]) <= 256
        assert sum(len(job["name"].split(",")) for job in jobs[kind]["include"]) == work
