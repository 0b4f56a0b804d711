import os
import subprocess
import sys

import pytest
import torch

from helpers import ROOT


@pytest.mark.skipif(torch.__version__ < "2.13", reason="the pretend GPU needs torch 2.13")
def test_the_cases_pass_on_a_pretend_gpu():
    command = [sys.executable, "-m", "pytest", "-q", "--tb=short", "tests/devices/cases.py"]
    environment = os.environ | {"PRETEND_GPU": "1"}
    done = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
