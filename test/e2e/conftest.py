import os
from pathlib import Path

os.environ["TF_CPP_MIN_LOG_LEVEL"] = "3"
os.environ["TF_ENABLE_ONEDNN_OPTS"] = "0"
os.environ["SKERRY_PROGRAM"] = str(Path(__file__).parents[2] / "build/bin/skerry")

import pytest

pytest.register_assert_rewrite("harness")


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
