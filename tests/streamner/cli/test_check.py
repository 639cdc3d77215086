import streamner


def test_offline_it_names_the_model_and_needs_no_broker(cli):
    result = cli("check", "--offline", "--bootstrap-servers", "127.0.0.1:1")
    assert result.returncode == 0
    assert f"Model: {streamner.load().model.id}" in result.stdout


def test_a_wrong_model_is_a_usage_error(cli, tmp_path):
    result = cli("check", "--offline", "--bootstrap-servers", "127.0.0.1:1", "--model", tmp_path)
    assert result.returncode == 2
    assert result.stderr.startswith(f"Error: {tmp_path} is not a model")
