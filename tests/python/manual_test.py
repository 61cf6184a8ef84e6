"""Each example in the manual runs, and prints what its `# prints` comments say."""

import re
import subprocess
import sys

import pytest

from support import PATIENCE, ROOT

MANUAL = (ROOT / "docs/python.md").read_text()
EXAMPLES = re.findall(r"^```python\n(.*?)^```", MANUAL, re.DOTALL | re.MULTILINE)
# The manual says that its later examples begin with this.
START = "import shmbus\nbus = shmbus.Bus()\n"


@pytest.mark.parametrize("example", EXAMPLES, ids=range(len(EXAMPLES)))
def test_an_example(example, tmp_path):
    source = example if example.startswith("import") else START + example
    result = subprocess.run([sys.executable, "-X", "dev", "-c", source], cwd=tmp_path,
                            capture_output=True, text=True, timeout=PATIENCE)
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout.splitlines() == re.findall(r"# prints (.*)", example) != []
