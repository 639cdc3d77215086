"""End to end on the embedded broker, which needs no Java."""

import os
import re


def test_the_samples_come_out_tagged_whatever_the_environment_says(cli, tmp_path):
    production = {"STREAMNER_SECURITY_PROTOCOL": "SSL", "STREAMNER_OUTPUT_TOPIC": "elsewhere"}
    result = cli("demo", cwd=tmp_path, env=os.environ | production)
    assert result.returncode == 0, result.stderr
    assert "[Chicago | geo-loc]" in result.stdout
    assert "All 20,000 tweets" in result.stdout
    assert re.search(r"Throughput: [1-9][\d,]* tweets a second", result.stdout)


def test_a_file_larger_than_the_broker_keeps_comes_through_whole(cli, tmp_path):
    posts, names = tmp_path / "posts.txt", tmp_path / "names.tsv"
    posts.write_text("zibzab \x1b[2J\n" + '{"text": cut\n' + ("x" * 20_000 + "\n") * 1500)
    names.write_text("zibzab\tgadget\n")
    result = cli("demo", posts, "--show", 1, "--names", names)
    assert result.stdout.startswith("[zibzab | gadget] \\x1b[2J\n\nAll 1,501 tweets came out")
    assert "line 2: not valid JSON" in result.stderr
    assert result.returncode == 1


def test_the_daemons_complaint_is_passed_on(cli):
    result = cli("demo", "--types", "nonsense")
    assert result.returncode == 2
    assert result.stderr.splitlines()[-1].startswith("Error: There is no type 'nonsense'")
