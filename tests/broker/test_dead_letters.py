import json


def test_dead_letters_are_listed_and_replayed_once(pipeline, cli):
    def run(*command):
        result = cli("dead-letters", *command, *pipeline.flags())
        assert (result.returncode, result.stderr) == (0, "")
        return result.stdout

    assert run("list") == ""
    post = {"value": '{"words": "hi \x9b"}', "key": "k", "headers": [("trace", b"7")]}
    pipeline.send([post])
    assert pipeline.serve().handled(1).stop() == 0
    [letter] = pipeline.read(pipeline.dead)
    cut = {"value": "cut", "headers": [*letter.headers(), ("streamner.cut", b"99")]}
    pipeline.send([cut, b"\xffstranger"], pipeline.dead)

    listing = run("list")
    listed = {entry["payload"]: entry for entry in map(json.loads, listing.splitlines())}
    assert listing.isascii()
    assert listed.keys() == {post["value"], "cut", "\\xffstranger"}
    assert listed[post["value"]]["reason"] == "no_text"

    assert sorted(run("replay").splitlines()) == [
        "1 replayed",
        "1 skipped, as cut short",
        "1 skipped, as not from an input topic",
    ]
    assert run("replay") == "0 replayed\n"
    pipeline.serve(text_field="words").handled(1)
    [output] = pipeline.read(pipeline.output)
    assert json.loads(output.value())["text"] == "hi \x9b"
    assert (output.key(), output.headers()) == (b"k", post["headers"])
    assert run("replay", "--again").startswith("1 replayed")
