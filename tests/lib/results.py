"""results.py FILE MODULE[,MODULE...] [PATTERN]: runs the unittest tests that match, and lists their results."""

import re
import sys
import unittest


def flatten(suite):
    for test in suite:
        yield from flatten(test) if isinstance(test, unittest.TestSuite) else [test]


def main(path, modules, pattern=""):
    found = flatten(unittest.defaultTestLoader.loadTestsFromNames(modules.split(",")))
    tests = [test for test in found if re.search(pattern, test.id())]
    outcomes = {test.id(): "passed" for test in tests}
    result = unittest.TextTestRunner().run(unittest.TestSuite(tests))
    for outcome, pairs in ("skipped", result.skipped), ("failed", result.failures + result.errors):
        outcomes.update((test.id(), outcome) for test, _ in pairs)
    with open(path, "w") as file:
        file.writelines(f"{outcome} {name}\n" for name, outcome in sorted(outcomes.items()))


if __name__ == "__main__":
    main(*sys.argv[1:])
