from tests.soak import Monkey


def test_a_short_soak(launch, smollm2, tmp_path, monkeypatch):
    """pytest-qt fails it on any exception or Qt warning."""
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkey = Monkey(seed=7, folder=tmp_path)
    try:
        monkey.run(800)
    finally:
        monkey.app.close()
    assert monkey.checked_charts
