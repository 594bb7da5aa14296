import re
from pathlib import Path

from support import DaemonTest

MANUAL = Path(__file__).parent / "../../src/python/README.md"


def examples():
    """They make one program, whose output is in the comments that begin with an arrow."""
    return "\n".join(re.findall(r"(?ms)^```python\n(.*?)^```", MANUAL.read_text("utf-8")))


class Manual(DaemonTest):
    def test_the_examples_print_what_they_say(self):
        expected = re.findall(r"# -> (.*\n)", examples())
        self.assertGreater(len(expected), 3)
        self.assert_ends(self.program(examples()), "".join(expected))
